"""Take the answer from one model and its samples from another, which may not share its mistakes."""

from dataclasses import dataclass, replace

from semuq._sampling.base import Draw, Keep, Prompt, Sampler, Sampling


@dataclass(frozen=True, slots=True)
class TwoModels:
    answers: Sampler
    samples: Sampler

    async def model(self) -> str | None:
        return await self.answers.model()

    async def sample_model(self) -> str:
        return await self.samples.model() or "unnamed"

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        if sampling.temperature == 0:
            return await self.answers.draw(prompt, n, sampling, keep)
        names = {"model": await self.model(), "sample_model": await self.sample_model()}

        def named(draw: Draw) -> Draw:
            return replace(draw, used={**draw.used, **names})

        kept = (lambda piece: keep(named(piece))) if keep else None
        return named(await self.samples.draw(prompt, n, sampling, kept))

    async def aclose(self) -> None:
        await self.answers.aclose()
        await self.samples.aclose()
