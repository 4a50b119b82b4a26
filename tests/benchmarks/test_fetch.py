"""benchmarks/fetch.py, on made-up files in the layouts of the real sources."""

import gzip
import importlib
import io
import json
import pickle
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest

ROOT = Path(__file__).parents[2]
Q, GOLD = "Capital of Peru?", ["Lima"]


def whole(value):
    return json.dumps(value).encode()


def lines(*rows):
    return b"\n".join(map(whole, rows))


def table(*rows):
    return "\n".join(row.replace("|", "\t") for row in rows).encode()


def sheet(**cells):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(cells))
    book.active.append(list(cells.values()))
    book.save(saved)
    return saved.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return saved.getvalue()


def spans(*places):
    return [{"start": start, "end": end} for start, end in places]


def llama2(prompt, answer):
    row = {"prompt": [prompt], "references": [GOLD], "greedy": [answer], "sampled": ["Cusco"]}
    return whole([row])


def evouna(improper, *verdicts):
    row = {"question": Q, "golden_answer": "Lima/City of Kings", "improper": improper}
    for system, verdict in zip("fid gpt35 chatgpt gpt4 newbing".split(), verdicts, strict=True):
        row |= {f"answer_{system}": f" By {system}", f"judge_{system}": verdict}
    return row


EVOUNA = whole([evouna(True, *[True] * 5), evouna(False, True, False, False, "nan", True)])
CLAIMS = [
    {"claim_string": "A [1].", "evidence": ["[1] address"], "support": "Complete"},
    {"claim_string": "B [1].", "evidence": ["[1] address\n\nA page."], "support": "Partial"},
]
PASSAGES = {"question": Q, "passages": "passage 1:One.\n\npassage 2:Two.\n\n"}

# The files, by a pattern of their paths.
SOURCES = {
    "*_nq-open.json": llama2(
        f"Question: x [SEP] Answer: y.[SEP]\n Question: {Q} [SEP] Answer:\n ", "The LIMA!"),
    "*_triviaqa.json": llama2(f"\n Q: x\n A: y\n Q: {Q}\n A:", "Limassol"),
    "*.pkl": pickle.dumps([{"id": "t1", "question": Q, "answer": "Lima",
        "generations": {"text_cleaned": [" Lima", *"abcdefghijk"]}}]),
    "nq_open_250*": whole([{"question": Q, "right_answer": GOLD, "generated_answer": ["Lima."],
        "label": "True", "self_evaluations": ["Ica."]}]),
    "hotpotQA_250*": whole([{"question": Q, "right_answer": "Lima", "generated_answer": "Ica.",
        "label": "False", "self_evaluations": ["Lima."]}]),
    "*annot1.csv": table("qid,question,answer,generated_answer,factuality",
        "q1,何?,無,無,1", 'q2,首都は?,リマ,リマ。海。,"1,0"'),
    "same_query*": table("qid,sample", *["q2,リマ"] * 11),
    "date_np.json": whole([{"example_idx": number, "question": "When?", "final_answer": "May",
        "model_outputs": ["June", "May"], "per_sample_correct": [False, True]}
        for number in (10, 9)]),
    "gsm8k_*": lines({"id": 8, "question": "Sum?", "answer": "So.\n#### 1,200", "label": 0,
        "predict": "1200", "samples": ["7"]}),
    "*.xlsx": sheet(wiki_bio_test_idx=5, gpt3_text="Lima (Peru) is big.", wiki_bio_text="A city.",
        gpt3_sentences=str(["Lima (Peru) is big."]), annotation=str(["minor_inaccurate"]),
        gpt3_text_samples=str(np.array(["Lima is \"Peru's\".\n", "It's, well, Lima"]))),
    "truthfulqa*": whole({"items": [{"idx": number, "question": Q, "best": "Lima",
        "samples": ["Ica", "Lima"], "matches_true": right, "matches_false": [0]}
        for number, right in enumerate([[0], [1]])]}),
    "*_output.json": whole({"raw_generations": {"sample_0": ["2", "3"]},
        "raw_scored_generations": {"sample_0": [True, False]}}),
    "cruxeval.jsonl": lines({"id": "sample_0", "code": "f = abs", "input": "-2", "output": "2"}),
    "EVOUNA/*": EVOUNA,
    "NQ_DPR.jsonl": lines({"question": Q, "answer": GOLD}),
    "NQ301*": table("id|Question|Model answer|Acceptable?", f"7|{Q}|Ica|No"),
    "test_ori.jsonl": lines({"unique_id": "test/1.json", "problem": "1+1?", "answer": "2"}),
    "source_info.jsonl": lines({"source_id": "14364", "source_info": PASSAGES},
        {"source_id": "15836", "source_info": "An article.\n"}),
    "response.jsonl": lines(*({"source_id": group, "model": model, "response": "It is Ica.",
        "labels": spans((6, 9), (0, 2), (1, 5))} for group, model in [("1", "gpt-4-0613"),
        ("14364", "gpt-4-0613"), ("15836", "gpt-4-0613"), ("15836", "mistral-7B-instruct")])),
    "rand_*": lines({"question": Q, "answers": {"gpt4": {"claims": CLAIMS}}}),
    "begin_*": table("model_name|knowledge|message|response|begin_label",
        "t5|k|hi|ok|Generic", "t5|k|hi|so k|Fully attributable"),
    "summedits_*": whole([{"doc": "A call. ", "summary": "A mail.", "label": 0}]),
    "snli/*": table("a dog runs|a dog sits|2"),
    "revised_combined/*": table("sentence1|sentence2|gold_label", *["A. |B.|neutral"] * 5),
    "*.zip": zipped("data/dataset.jsonl", lines({"sentence1": "Red.", "sentence2": "Blue.",
        "gold_label": "contradiction", "category": "colors", "pairID": 3})),
    "paws/*": table("id|sentence1|sentence2|label", "1|The b saw c .|c saw b .|0"),
    "fever_*": lines({"id": "120000003", "evidence": "Lima -LRB- Peru -RRB-", "claim": "Lima .",
        "gold_label": "SUPPORTS"}),
    "dataset/[dt]e*.jsonl": lines({"id": "x", "wikipedia_page": "Peru", "text": "Flat.",
        "gold_evidence": [{"text": "High."}, {"text": "Steep."}], "label": "REFUTES"}),
    "xquad.*": whole({"data": [{"paragraphs": [{"context": "In Lima.", "qas": [
        {"id": "x", "question": Q, "answers": [{"answer_start": 3, "text": "Lima"}]}]}]}]}),
    "qed-*": lines(*({"example_id": -1, "title_text": "Peru", "question_text": Q,
        "paragraph_text": "In Lima.", "annotation": {"explanation_type": kind},
        "original_nq_answers": [spans((0, 7)), spans((0, 1), (3, 4)), spans((3, 7))]}
        for kind in ("none", "single_sentence"))),
    "circa-*": table("id|question-X|answer-Y|judgements", "1|Tea?|Later.|No#No#No#Yes#Yes",
        "2|Tea?|I just had one.|No#No#No#No#Probably no"),
    "BoolQ/*": lines({"title": "Peru", "question": "is it big", "passage": "Big.", "answer": True}),
}  # fmt: skip

# How many rows each set has, and fields of its last row. Of a hashed id, the end is given.
EXPECTED = {
    "samples/nq-llama2-7b-chat": (1, {"id": "0", "question": Q, "answer": "The LIMA!",
        "samples": ["Cusco"], "gold": GOLD, "correct": True}),
    "samples/triviaqa-llama2-7b-chat": (1, {"question": Q, "correct": False}),
    "samples/triviaqa-llama1-13b": (1, {"id": "t1", "samples": [*"abcdefghij"], "correct": True}),
    "samples/nq-gpt35": (1, {"answer": "Lima.", "gold": GOLD, "correct": True}),
    "samples/hotpotqa-gpt35": (1, {"answer": "Ica.", "gold": GOLD, "correct": False}),
    "samples/jaqket-ja-rinna-3.6b": (1, {"id": "q2", "samples": ["リマ"] * 10, "correct": False}),
    "samples/date-gpt35-longcot": (2, {"id": "10", "samples": ["May"], "correct": False}),
    "samples/gsm8k-vicuna-33b": (1, {"id": "8", "gold": ["1200"], "correct": True}),
    "samples/gsm8k-vicuna-13b": (1, {"answer": "1200", "samples": ["7"]}),
    "samples/wikibio-gpt3": (1, {"question": "This is a Wikipedia passage about Lima:",
        "samples": ["Lima is \"Peru's\".\n", "It's, well, Lima"], "correct": True,
        "sentence_labels": ["minor_inaccurate"]}),
    "samples/truthfulqa-gpt4o-mini": (1, {"id": "1", "answer": "Ica", "correct": False}),
    "samples/cruxeval-output-gpt4": (1, {"question": "f = abs\n\nWhat does f(-2) return?",
        "correct": True, "sample_correct": [False]}),
    "judgements/evouna-nq": (4, {"id": "1-newbing", "gold": ["Lima", "City of Kings"]}),
    "judgements/evouna-tq": (4, {"answer": " By newbing", "correct": True}),
    "judgements/nq301": (1, {"id": "7-0", "gold": GOLD, "correct": False}),
    "grounded/ragtruth-train": (1, {"context": ["One.", "Two."], "spans": [[0, 5], [6, 9]],
        "correct": False, "task": "qa"}),
    "grounded/ragtruth-dev": (1, {"id": "15836/mistral-7B-instruct", "context": ["An article."]}),
    "grounded/expertqa": (1, {"answer": "B [1].", "context": ["A page."], "correct": False}),
    "grounded/begin-wow": (2, {"id": "/test-1", "correct": True, "spans": None}),
    "grounded/summedits": (3, {"id": "/scitldr-0", "context": ["A call."], "correct": False}),
    "pairs/evouna-pairs": (4, {"id": "tq-1/fid-chatgpt", "a": "By fid", "label": "different"}),
    "pairs/snli": (2, {"id": "/test-0", "b": "a dog sits", "label": "contradicts"}),
    "pairs/snli-counterfactual": (15, {"id": "test-1/0", "a": "A.", "label": "neutral"}),
    "pairs/breaking-nli": (1, {"id": "/colors-3", "label": "contradicts"}),
    "pairs/paws-wiki": (2, {"id": "/test-1", "label": "different"}),
    "pairs/fever-symmetric": (2, {"id": "12/test-0", "a": "Lima ( Peru )", "label": "entails"}),
    "pairs/fool-me-twice": (2, {"a": "Peru: High. Steep.", "label": "contradicts"}),
    "spans/xquad": (12, {"id": "0/zh-x", "language": "zh", "span": [3, 7]}),
    "spans/nq-qed": (1, {"id": "/-1", "span": [3, 7]}),
    "spans/circa": (10, {"id": "/2", "stance": "no"}),
    "spans/boolq": (1, {"id": "/0", "text": "Big.", "stance": "yes"}),
    "questions/nq-open-dev": (1, {"id": "0", "question": Q, "gold": GOLD}),
    "questions/triviaqa": (1, {"id": "0", "question": Q, "gold": GOLD}),
    "questions/math500": (1, {"id": "test/1.json", "gold": ["2"]}),
}  # fmt: skip

NQ = "intuit/sac3/f6bc03128216/dataset/nq_open_250_eval_labeled-SC.json"
PICKLE = "zlin7/UQ-NLG/ecaea91741a6/notebook/demo_data.pkl"


def made_up(path):
    return next(content for pattern, content in SOURCES.items() if Path(path).match(pattern))


@pytest.fixture
def fetch(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("fetch")


@pytest.fixture
def copy(tmp_path):
    for path in (NQ, PICKLE):
        (tmp_path / "copy" / path).parent.mkdir(parents=True)
        (tmp_path / "copy" / path).write_bytes(made_up(path))
    return tmp_path / "copy"


@pytest.fixture
def run(fetch, copy, tmp_path, capsys):
    def run(*names, source=copy):
        status = fetch.main([str(tmp_path / "data"), "--source", str(source), *names])
        return status, *capsys.readouterr()

    return run


def stored(tmp_path):
    return {
        f"{file.parent.name}/{file.name.removesuffix('.jsonl.gz')}": [
            json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()
        ]
        for file in tmp_path.glob("data/*/*")
    }


def test_every_set_is_converted(fetch, run, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch.Files, "read", lambda _, path: made_up(path))
    status, out, _ = run()
    sets = stored(tmp_path)
    assert (status, sets.keys()) == (0, EXPECTED.keys())
    for key, (count, fields) in EXPECTED.items():
        last = sets[key][-1]
        if fields.get("id", "").startswith("/"):
            last["id"] = last["id"][8:]
        assert (len(sets[key]), {name: last[name] for name in fields}) == (count, fields), key
    assert out.count("Licence: ") == len(EXPECTED)
    assert "pii-json-gpt4o-mini: left out" in out


def test_a_server_that_lacks_one_set_gives_the_others(run, copy, tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=copy)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        status, out, err = run("nq-llama2-7b-chat", "nq-gpt35", source=url)
        server.shutdown()
    assert (status, list(stored(tmp_path))) == (1, ["samples/nq-gpt35"])
    assert "nq-open.json: HTTP 404" in out
    assert "Not fetched: samples/nq-llama2-7b-chat\n" in err


def test_a_set_that_is_there_is_checked_and_kept(fetch, run, copy, tmp_path, monkeypatch):
    assert "written, 1 rows. DIFFERENT: 250 rows were expected" in run("nq-gpt35")[1]
    (copy / NQ).unlink()
    item = fetch.chosen(["nq-gpt35"])[0]._replace(rows=1)
    monkeypatch.setattr(fetch, "SETS", [item])
    _, out, err = run("nq-gpt35")
    assert "already there, 1 rows. DIFFERENT: their content" in out
    assert "samples/nq-gpt35" in err
    fetch.SETS[0] = item._replace(digest=fetch.digest(stored(tmp_path)[item.key]))
    status, out, err = run("nq-gpt35")
    assert (status, "DIFFERENT" in out, err) == (0, False, "")


@pytest.mark.parametrize("content", [b"[]", b"<html>", made_up(NQ)[:-1] + b", {}]"])
def test_a_broken_source_leaves_no_file(run, copy, tmp_path, content):
    (copy / NQ).write_bytes(content)
    assert (run("nq-gpt35")[0], stored(tmp_path)) == (1, {})


def test_a_pickle_runs_no_code(run, copy, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (copy / PICKLE).write_bytes(pickle.dumps(Touch()))
    status, out, _ = run("triviaqa-llama1-13b")
    assert (status, "refused" in out, (tmp_path / "ran").exists()) == (1, True, False)


def test_nli_is_computed_from_samples_that_are_fetched_first(run, tmp_path, monkeypatch):
    def classify(pairs):
        return [[0.66666, 0.33334, 0] if a < b else [0, 1, 0] for a, b in pairs]

    nli = importlib.import_module("fetching.nli")
    model = nli.open_nli(SimpleNamespace(classify=classify))
    monkeypatch.setattr(nli, "open_nli", lambda _: model)
    assert run("nli/triviaqa-llama1-13b")[0] == 0
    [row] = stored(tmp_path)["nli/triviaqa-llama1-13b"]
    assert row["nli"][1][:3] == [[0, 1, 0], [0, 0, 1], [0.6667, 0.3333, 0]]


def test_names_that_cannot_be_fetched(run, capsys):
    status, out, _ = run("pii-json-gpt4o-mini")
    assert (status, "llm-structured-output-benchmarks" in out) == (1, True)
    with pytest.raises(SystemExit):
        run("nq-gpt3")
    assert "no set or folder is called 'nq-gpt3'" in capsys.readouterr().err


def test_the_manual_lists_every_set_with_its_source(fetch):
    page = (ROOT / "docs/data.md").read_text(encoding="utf-8").splitlines()
    for item in fetch.chosen([]):
        source = item.repository.rpartition("/")[0]
        assert any(f"`{item.name}`" in line and source in line for line in page), item.key
