"""What a command writes and says once it has a calibration."""

from pathlib import Path

from semuq._calibration.calibration import Calibration
from semuq._calibration.certifying import Study
from semuq._errors import InputError, MissingExtraError
from semuq._evaluation.calibration_plots import draw
from semuq._labels.verdict_file import VerdictFile


def check_output(output: Path, data: str | Path) -> None:
    """Fail now, not after the labelling and scoring."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"cannot write {output}: name a file in a folder that exists")
    if output.resolve() in (Path(data).resolve(), VerdictFile(data).path):
        raise InputError(f"{output} is the input; write the calibration to another file")


def save(study: Study, output: Path) -> str:
    """Write the calibration and its plots, and say so."""
    study.calibration.save(output)
    picture = output.with_name(f"{output.stem}.plots.png")
    try:
        draw(study, picture)
    except MissingExtraError as error:
        return f"Wrote {output}, but no plots. {error}"
    return f"Wrote {output} and {picture}."


def summary(calibration: Calibration) -> str:
    evidence = calibration.evidence
    lines = [
        f"With {calibration.confidence * 100:g}% confidence, at most {calibration.risk * 100:g}% "
        "of accepted answers are wrong.",
        f"About {evidence.accepted_share:.0%} of answers will be accepted: "
        f"{calibration.scorer['method']} uncertainty up to {calibration.threshold:.4f} "
        f"with {calibration.n_samples or 'no'} samples.",
        f"Of {evidence.certifying_rows:,} certifying rows, {evidence.accepted:,} are accepted and "
        f"{evidence.wrong:,} of those are wrong.",
    ]
    if len(calibration.rounds) > 1:
        saved = 1 - evidence.mean_samples / calibration.n_samples
        lines.append(
            f"Replayed on these rows, it stops after {evidence.mean_samples:.1f} samples on "
            f"average, {saved:.0%} fewer."
        )
    return "\n".join(lines)
