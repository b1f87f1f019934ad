"""A small agent that remembers across runs, through the MCP tools of memory-es.

    python examples/agent.py "Our staging database is called osprey."
    python examples/agent.py "What is the staging database called?"

By itself it keeps what you tell it and answers a question with what it recalls. With AGENT_MODEL
and OPENAI_API_KEY (and OPENAI_BASE_URL, for another provider) a model uses the tools instead.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

MAX_ROUNDS = 8


async def use(memory: Client, tool: str, /, **arguments: object) -> str:
    """A refusal comes back as text too, which tells a model what to do differently."""
    result = await memory.call_tool(tool, arguments)
    return "Error: " * result.is_error + result.content[0].text


async def without_a_model(memory: Client, said: str) -> str:
    if said.endswith(("?", "？")):
        return await use(memory, "recall", query=said)
    return await use(memory, "remember", content=said)


async def with_a_model(memory: Client, said: str, model: str) -> str:
    from openai import AsyncOpenAI

    tools = [
        {
            "type": "function",
            "function": {
                "name": t.name,
                "description": t.description,
                "parameters": t.input_schema,
            },
        }
        for t in (await memory.list_tools()).tools
    ]
    messages = [
        {"role": "system", "content": f"You are a helpful assistant. {memory.instructions}"},
        {"role": "user", "content": said},
    ]
    async with AsyncOpenAI() as llm:
        for _ in range(MAX_ROUNDS):
            answer = await llm.chat.completions.create(model=model, messages=messages, tools=tools)
            reply = answer.choices[0].message
            if not reply.tool_calls:
                return reply.content or ""
            messages.append(reply.model_dump(exclude_none=True))
            for call in reply.tool_calls:
                text = await use(memory, call.function.name, **json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
    return f"Error: the model gave no answer in {MAX_ROUNDS} rounds."


async def run(said: str) -> str:
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "memory_es", "mcp", "--agent", "example"],
        env=dict(os.environ),  # MEMORY_ES_* says which memory to use
    )
    async with Client(server) as memory:
        if model := os.environ.get("AGENT_MODEL"):
            return await with_a_model(memory, said, model)
        return await without_a_model(memory, said)


if __name__ == "__main__":
    if not (words := " ".join(sys.argv[1:]).strip()):
        sys.exit(__doc__)
    print(outcome := asyncio.run(run(words)))
    sys.exit(outcome.startswith("Error: "))
