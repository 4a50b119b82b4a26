"""A LangChain Runnable that answers with a score. `semuq.ask` takes a chat model as it is."""

from typing import Any

from semuq._answer import Answer
from semuq._ask import aask, ask
from semuq._support import extra

with extra("langchain", "The LangChain hook"):
    from langchain_core.messages import convert_to_openai_messages
    from langchain_core.prompt_values import PromptValue
    from langchain_core.runnables import Runnable, RunnableLambda

__all__ = ["with_uncertainty"]


def with_uncertainty(llm: Any, **options: Any) -> Runnable[Any, Answer]:
    """Stands where the chat model `llm` would in a chain, and gives a `semuq.Answer`.

    `options` are those of `semuq.ask`. The chain's callbacks and tags reach every call.
    """

    def invoke(prompt: Any) -> Answer:
        return ask(_plain(prompt), llm, **options)

    async def ainvoke(prompt: Any) -> Answer:
        return await aask(_plain(prompt), llm, **options)

    return RunnableLambda(invoke, ainvoke, name="semuq")


def _plain(prompt: Any) -> Any:
    if isinstance(prompt, PromptValue):
        prompt = prompt.to_messages()
    return convert_to_openai_messages(prompt) if isinstance(prompt, list | tuple) else prompt
