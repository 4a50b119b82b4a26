"""`semuq sample`."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semuq._cli import file_options
from semuq._cli import llm_options as llm
from semuq._cli.display import note, progress
from semuq._cli.options import DeviceOption
from semuq._errors import SamplingError
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, checked_sampling

if TYPE_CHECKING:
    from semuq._batch.sample import Tally

_LISTED = 10


def sample(
    file: Annotated[str, typer.Argument(help="A file of questions, or - for standard input.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="Where the rows go; the name gives the format.")
    ],
    base_url: llm.BaseUrlOption = None,
    model: llm.ModelOption = None,
    n: llm.SamplesOption = None,
    system: llm.SystemOption = None,
    temperature: llm.TemperatureOption = None,
    top_p: llm.TopPOption = None,
    max_tokens: llm.MaxTokensOption = None,
    seed: llm.SeedOption = None,
    logprobs: llm.LogprobsOption = False,
    extra_body: llm.ExtraBodyOption = None,
    concurrency: llm.ConcurrencyOption = DEFAULT_CONCURRENCY,
    timeout: llm.TimeoutOption = DEFAULT_TIMEOUT,
    device: DeviceOption = None,
    column: file_options.ColumnOption = None,
    sheet: file_options.SheetOption = None,
) -> None:
    """Draw an answer and samples for each question in a file. Run it again to resume."""
    import asyncio

    from semuq._batch.sample import Job, sample_file
    from semuq._files.reading import read_rows
    from semuq._files.writing import check_output
    from semuq._sampling.connect import connect

    check_output(output, file)
    count, sampling = checked_sampling(
        n, temperature=temperature, top_p=top_p, max_tokens=max_tokens, seed=seed, logprobs=logprobs
    )
    job = Job(count, sampling, concurrency, system, llm.request_fields(extra_body))
    sampler = connect(
        base_url=base_url,
        model=model,
        concurrency=concurrency,
        timeout=timeout,
        extra_body=job.extra_body,
        device=device,
    )
    records = read_rows(file, file_options.layout(column, sheet), need="question", labels=False)
    try:
        tally = asyncio.run(
            sample_file(records, output, sampler, job, partial(progress, "Sampling"))
        )
    except KeyboardInterrupt:
        note("Stopped. Finished samples are kept; run the same command to go on.")
        raise
    _summarise(tally, output)


def _summarise(tally: "Tally", output: Path) -> None:
    problems = tally.invalid | tally.failed
    for place, message in islice(problems.items(), _LISTED):
        note(f"{place}: {message}")
    if len(problems) > _LISTED:
        note(f"... and {len(problems) - _LISTED:,} more; see the column 'error'.")
    for old, new in tally.renamed.items():
        note(f"The input's column {old!r} is kept as {new!r}.")
    if tally.resumed:
        note(f"{tally.resumed:,} rows came from {output}.journal; delete it to draw them anew.")
    note(f"Wrote {tally.total:,} rows to {output}. This run used {tally.usage}.")
    if tally.failed:
        raise SamplingError(
            f"{len(tally.failed):,} of {tally.total:,} rows lack some replies; "
            "run the same command to draw only those"
        )
