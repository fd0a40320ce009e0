"""One MBPP task for smolagents' CodeAgent, within our default budgets: smolagents_task.py OLLAMA_URL < STATEMENT

It prints lines of JSON as it goes, so that a reply which the deadline cuts still counts: each piece of text, the
usage at each reply's end, and the final answer.
"""

import json
import signal
import sys
import urllib.request

from smolagents import ChatMessage, CodeAgent, Model, TokenUsage

STEPS, INPUT_TOKENS, OUTPUT_TOKENS, SECONDS = 10, 6000, 1500, 120


def tell(**fields):
    print(json.dumps(fields), file=sys.__stdout__, flush=True)


def is_looping(text):
    """Whether it ends in three copies of a passage, or in many of a short one."""
    return any(text.endswith(text[-period:] * 3) for period in range(100, len(text) // 3 + 1))


class Ollama(Model):
    """The sampling of smith's own first request. smolagents has no budgets, so it is stopped once one is passed."""

    def __init__(self, url):
        super().__init__(model_id="smith", flatten_messages_as_text=True)
        self.url = url
        self.input_tokens = self.output_tokens = 0

    def post(self, body):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"{self.url}/api/chat", json.dumps(body).encode())

    def generate(self, messages, stop_sequences=None, **_):
        if self.input_tokens >= INPUT_TOKENS or self.output_tokens >= OUTPUT_TOKENS:
            sys.exit(0)
        options = {"temperature": 0, "repeat_penalty": 1, "num_ctx": 8192, "num_thread": 1, "stop": stop_sequences}
        options["num_predict"] = OUTPUT_TOKENS - self.output_tokens
        messages = self._prepare_completion_kwargs(messages)["messages"]
        body = {"model": self.model_id, "messages": messages, "options": options}
        text = ""
        with self.post(body) as lines:
            for last in map(json.loads, lines):
                text += last["message"]["content"]
                tell(text=last["message"]["content"])
                if is_looping(text):
                    break
        if is_looping(text):
            # A greedy reply never leaves such a loop, so it would use up the budget. Waiting for that takes minutes.
            options["num_predict"] = 1
            tell(input_tokens=json.load(self.post(body | {"stream": False}))["prompt_eval_count"])
            sys.exit(0)
        # Ollama gives no counts for a reply that it ends for repeating one token.
        usage = TokenUsage(last.get("prompt_eval_count", 0), last.get("eval_count", 0))
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        tell(input_tokens=usage.input_tokens)
        return ChatMessage(role="assistant", content=text, token_usage=usage)


if __name__ == "__main__":
    agent = CodeAgent(tools=[], model=Ollama(sys.argv[1]), max_steps=STEPS, verbosity_level=-1)
    statement = sys.stdin.read()
    signal.alarm(SECONDS)
    tell(answer=str(agent.run(f"{statement}\nGive the function's source code as your final answer.")))
