"""Made-up labelled rows, in which a model that agrees with itself is usually right."""

import random

CITIES = ["Lima", "Cusco", "Quito", "Oslo", "Hanoi", "Dakar", "Perth", "Kyoto", "Tunis", "Riga"]


def labelled_rows(count=400, samples=10, seed=0, **fields):
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        answer = rng.choice(CITIES)
        sureness = rng.choice([1.0, 1.0, 1.0, 0.8, 0.5, 0.1, 0.0])
        drawn = [answer if rng.random() < sureness else rng.choice(CITIES) for _ in range(samples)]
        row = {"id": index, "question": f"Where did trip {index} end?", "answer": answer}
        rows.append({**row, "samples": drawn, "correct": rng.random() < 0.98 * sureness, **fields})
    return rows
