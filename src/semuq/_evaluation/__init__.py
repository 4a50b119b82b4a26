"""What labelled rows show: how well methods find wrong answers, and what can be certified."""
