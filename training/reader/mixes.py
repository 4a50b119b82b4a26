"""How often each method of `Examples` is drawn."""

QUICK = {
    "judged": 19, "short": 13, "wrapped": 12, "substituted": 6, "passage": 3, "phrases": 6,
    "written": 7, "contrast": 4, "polarity": 11, "roles": 3, "yes_no": 5, "indirect": 4,
    "inferred": 7, "checked": 2, "statements": 5, "edited": 4, "declining": 2, "chatting": 1.5,
    "open_ended": 2, "foreign_wrapped": 4, "foreign_passage": 2, "foreign_yes_no": 5,
    "foreign_written": 2,
}  # fmt: skip

# Once the small networks can read, they get more paraphrases, long replies and other languages.
QUICK_LATER = QUICK | {
    "short": 16, "indirect": 2, "inferred": 2, "checked": 1, "statements": 1, "edited": 3,
    "declining": 5, "chatting": 2, "foreign_yes_no": 7, "reworded": 7, "restated": 10,
    "judged_long": 9, "unspaced": 6, "enciphered": 4, "foreign_polarity": 4,
}  # fmt: skip

# The deep reader learns only to read, so it gets fewer of the examples that teach comparing.
DEEP = QUICK | {
    "judged": 14, "short": 0.5, "wrapped": 7, "substituted": 1, "phrases": 1, "written": 9,
    "polarity": 17, "roles": 2, "yes_no": 8, "statements": 0, "edited": 1, "foreign_passage": 1,
}  # fmt: skip

# Last, so that they do not take every sentence with a year in it for a side remark.
QUICK_LAST = QUICK_LATER | {"facts": 18, "written": 10, "passage": 6}
