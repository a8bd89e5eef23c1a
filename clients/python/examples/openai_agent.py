"""An agent of the OpenAI Agents SDK that remembers its user from one run to the next.

Usage: python openai_agent.py USER SESSION MESSAGE
"""

import asyncio
import os
import sys
from dataclasses import dataclass

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunContextWrapper,
    Runner,
    function_tool,
)
from openai import AsyncOpenAI

from keepsake_client import AsyncKeepsake


@dataclass
class Caller:
    """Who is talking. The model never sees this, so it cannot reach another user's memory."""

    keepsake: AsyncKeepsake
    user_id: str
    session_id: str

    async def recall(self, query: str) -> str:
        return (await self.keepsake.recall(user_id=self.user_id, query=query)).context


@function_tool
async def search_memory(run: RunContextWrapper[Caller], query: str) -> str:
    """Searches what is remembered of the user."""
    return await run.context.recall(query) or "Nothing was found."


async def answer(agent: Agent[Caller], caller: Caller, message: str) -> str:
    context = await caller.recall(message)
    prompt = f"{context}\n\nMy message: {message}" if context else message
    # Traces would copy the user's memories to OpenAI, out of the reach of Forget.
    config = RunConfig(tracing_disabled=True)
    reply = str((await Runner.run(agent, prompt, context=caller, run_config=config)).final_output)
    await caller.keepsake.capture(
        user_id=caller.user_id,
        session_id=caller.session_id,
        turns=[{"role": "user", "text": message}, {"role": "assistant", "text": reply}],
    )
    return reply


async def main(user_id: str, session_id: str, message: str) -> None:
    agent = Agent[Caller](
        name="Assistant",
        instructions="You are a helpful assistant. Use what you remember of the user.",
        model=OpenAIChatCompletionsModel(os.environ["OPENAI_MODEL"], AsyncOpenAI()),
        tools=[search_memory],
    )
    async with AsyncKeepsake() as keepsake:
        print(await answer(agent, Caller(keepsake, user_id, session_id), message))


if __name__ == "__main__":
    if len(sys.argv) != 4 or "OPENAI_MODEL" not in os.environ:
        sys.exit("Set OPENAI_MODEL and OPENAI_API_KEY, and pass USER SESSION MESSAGE.")
    asyncio.run(main(*sys.argv[1:]))
