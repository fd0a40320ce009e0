"""The three hosted APIs from the server's side, as their SDKs describe them. `provider_server.py` serves them.

A wire reads a request into `Entry`s, and writes a `Said` as stream events. Each event comes with the tokens it costs.
"""

import importlib
import json
import re
import secrets
from dataclasses import dataclass, field

from support.sdk_types import problems

GEMINI_SKIP = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Refusal(Exception):
    """A request that the real server would refuse."""

    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


@dataclass
class Entry:
    """A message of a request, whatever its wire."""

    role: str  # system, user, assistant or tool
    text: str = ""
    calls: list = field(default_factory=list)  # (id, name, arguments as a dict)
    call_id: str = ""  # of a tool's result
    images: list = field(default_factory=list)  # in base64
    proof: object = None  # the reasoning and signatures that came with it


@dataclass
class Said:
    """A reply, already cut at the cap. Each text is a list of tokens."""

    reasoning: list
    text: list
    calls: list  # (id, name, arguments)
    was_cut: bool
    input_tokens: int
    proof: object = None  # set by the wire: what `Entry.proof` must be when this reply comes back

    @property
    def output_tokens(self):
        return len(self.reasoning) + len(self.text) + sum(len(arguments) for _, _, arguments in self.calls)


def check_types(body, module, name):
    if found := problems(body, getattr(importlib.import_module(module), name)):
        raise Refusal("; ".join(found[:3]))


def parts_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(parts):
    return "\n\n".join(part["text"] for part in parts if "text" in part)


def arguments_of(text):
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        raise Refusal("a call's arguments are not a JSON object") from None


def signature():
    return secrets.token_urlsafe(30)


class Chat:
    """Chat Completions. The SDK has no type for reasoning, so each `dialect` adds its provider's own member."""

    api, path = "chat", "/chat/completions"
    cap_names = ("max_completion_tokens", "max_tokens")

    def __init__(self, dialect=""):
        self.dialect = dialect
        self.member = {"deepseek": "reasoning_content", "openrouter": "reasoning_details"}.get(dialect)
        self.bad_proof = (
            "Corrupted thought signature." if dialect == "gemini" else "Invalid `signature` in `thinking` block"
        )

    def check(self, body):
        body = json.loads(json.dumps(body))
        if self.dialect == "openrouter":
            body.pop("plugins", None)
        for message in body["messages"]:
            if message["role"] == "assistant":
                message.pop(self.member, None)
            for call in message.get("tool_calls", []) if self.dialect == "gemini" else []:
                call.pop("extra_content", None)
        check_types(body, "openai.types.chat.completion_create_params", "CompletionCreateParamsStreaming")

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def read(self, body):
        entries = []
        for message in body["messages"]:
            parts, calls = parts_of(message.get("content")), message.get("tool_calls", [])
            entry = Entry(message["role"], text_of(parts), call_id=message.get("tool_call_id", ""))
            entry.images = [part["image_url"]["url"].partition("base64,")[2] for part in parts if "image_url" in part]
            entry.calls = [(c["id"], c["function"]["name"], arguments_of(c["function"]["arguments"])) for c in calls]
            entry.proof = message.get(self.member)
            if self.dialect == "gemini" and calls:
                if "extra_content" not in calls[0]:
                    raise Refusal("Function call is missing a thought_signature in functionCall parts.")
                entry.proof = None if calls[0]["extra_content"] == GEMINI_SKIP else calls[0]["extra_content"]
            if self.dialect == "deepseek" and entry.role == "assistant" and "tools" in body:
                if not entry.proof:
                    raise Refusal("The `reasoning_content` in the thinking mode must be passed back to the API.")
                entry.proof = entry.proof if entry.proof.strip() else None
            if self.dialect == "mistral" and entry.role == "user" and entries[-1].role == "tool":
                raise Refusal("Unexpected role 'user' after role 'tool'")
            entries.append(entry)
        return entries

    def events(self, said, body):
        def chunk(delta=None, finish=None, **more):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
            return head | {"choices": choices} | more

        yield chunk({"role": "assistant"}), 0
        thought = "".join(said.reasoning)
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        for token in said.reasoning:
            openrouter = {"reasoning": token, "reasoning_details": [detail | {"text": token}]}
            shown = {"deepseek": {"reasoning_content": token}, "openrouter": openrouter}
            yield chunk(shown.get(self.dialect, {})), 1
        if thought and self.dialect == "deepseek":
            said.proof = thought
        if thought and self.dialect == "openrouter":
            signed = detail | {"signature": signature()}
            hidden = detail | {"type": "reasoning.encrypted", "data": signature()}
            said.proof = [signed | {"text": thought}, hidden]
            yield chunk({"reasoning_details": [signed]}), 0
            yield chunk({"reasoning_details": [hidden]}), 0
        for token in said.text:
            yield chunk({"content": token}), 1
        for index, (call_id, name, arguments) in enumerate(said.calls):
            call = {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
            if self.dialect == "gemini":  # It sends each call whole and with no index, and signs only the first.
                del call["index"]
                call["function"]["arguments"] = "".join(arguments)
                if index == 0:
                    said.proof = call["extra_content"] = {"google": {"thought_signature": signature()}}
                yield chunk({"tool_calls": [call]}), len(arguments)
                continue
            yield chunk({"tool_calls": [call]}), 0
            for token in arguments:
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": token}}]}), 1
        yield chunk({}, "length" if said.was_cut else "tool_calls" if said.calls else "stop"), 0
        usage = {"prompt_tokens": said.input_tokens, "completion_tokens": said.output_tokens}
        yield chunk(usage=usage | {"total_tokens": said.input_tokens + said.output_tokens}), 0
        yield "[DONE]", 0

    def overloaded(self):
        return {"error": {"type": "server_error", "message": "The server is overloaded"}}

    def too_long(self, tokens, window):
        return f"This model's maximum context length is {window} tokens. However, you requested {tokens} tokens."


class Anthropic:
    api, path, count_path = "anthropic", "/messages", "/messages/count_tokens"
    cap_names = ("max_tokens",)
    bad_proof = "messages.1.content.0: Invalid `signature` in `thinking` block"

    def check(self, body):
        check_types(body, "anthropic.types.message_create_params", "MessageCreateParamsStreaming")
        if body.get("thinking", {}).get("budget_tokens", 0) >= body["max_tokens"]:
            raise Refusal("`max_tokens` must be greater than `thinking.budget_tokens`.")

    def check_count(self, body):
        check_types(body, "anthropic.types.message_count_tokens_params", "MessageCountTokensParams")

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def read(self, body):
        def entry_of(role, parts, **more):
            if any(part["type"] == "text" and not part["text"].strip() for part in parts):
                raise Refusal("messages: text content blocks must contain non-whitespace text")
            return Entry(role, text_of(parts), images=[p["source"]["data"] for p in parts if "source" in p], **more)

        entries = [entry_of("system", parts_of(body["system"]))] if "system" in body else []
        for message in body["messages"]:
            parts = list(parts_of(message["content"]))
            if not parts:
                raise Refusal("messages: all messages must have non-empty content")
            while parts and parts[0]["type"] == "tool_result":
                result = parts.pop(0)
                entries.append(entry_of("tool", parts_of(result.get("content")), call_id=result["tool_use_id"]))
            if not parts:
                continue
            entry = entry_of(message["role"], parts)
            entry.calls = [(p["id"], p["name"], p["input"]) for p in parts if p["type"] == "tool_use"]
            # A block's position counts too, since the blocks must keep their order.
            entry.proof = [[at, p] for at, p in enumerate(parts) if "thinking" in p["type"]] or None
            if not all(re.fullmatch(r"[a-zA-Z0-9_-]+", call[0]) for call in entry.calls):
                raise Refusal("tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
            entries.append(entry)
        return entries

    def events(self, said, body):
        blocks = []  # Each block as it starts, and its deltas with their tokens.
        if said.reasoning:
            deltas = [({"type": "thinking_delta", "thinking": token}, 1) for token in said.reasoning]
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if said.reasoning and (said.text or said.calls):
            signed = {"type": "thinking", "thinking": "".join(said.reasoning), "signature": signature()}
            deltas.append(({"type": "signature_delta", "signature": signed["signature"]}, 0))
            said.proof = [[0, signed], [1, {"type": "redacted_thinking", "data": signature()}]]
            blocks.append((said.proof[1][1], []))
        if said.text:
            blocks.append(({"type": "text", "text": ""}, [({"type": "text_delta", "text": t}, 1) for t in said.text]))
        for call_id, name, arguments in said.calls:
            deltas = [({"type": "input_json_delta", "partial_json": token}, 1) for token in arguments]
            blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))

        usage = {"input_tokens": said.input_tokens, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {"type": "message_start", "message": message | {"usage": usage}}, 0
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}, 0
            for delta, tokens in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}, tokens
            yield {"type": "content_block_stop", "index": index}, 0
        stop = {"stop_reason": "max_tokens" if said.was_cut else "tool_use" if said.calls else "end_turn"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": said.output_tokens}}, 0
        yield {"type": "message_stop"}, 0

    def overloaded(self):
        return {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    def too_long(self, tokens, window):
        return f"prompt is too long: {tokens} tokens > {window} maximum"


class Responses:
    api, path, count_path = "responses", "/responses", "/responses/input_tokens"
    cap_names = ("max_output_tokens",)
    bad_proof = "The encrypted content for item rs_1 could not be verified."

    def check(self, body):
        check_types(body, "openai.types.responses.response_create_params", "ResponseCreateParamsStreaming")

    def check_count(self, body):
        check_types(body, "openai.types.responses.input_token_count_params", "InputTokenCountParams")

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def read(self, body):
        entries = [Entry("system", body["instructions"])] if "instructions" in body else []
        for item in body["input"]:
            kind = item.get("type", "message")
            parts = parts_of(item["output"] if kind == "function_call_output" else item.get("content"))
            role = {"message": item.get("role"), "function_call_output": "tool"}.get(kind, "assistant")
            if role != "assistant" or entries[-1].role != "assistant":
                entries.append(Entry(role, call_id=item["call_id"] if role == "tool" else ""))
            entry = entries[-1]
            entry.text += text_of(parts)
            entry.images += [part["image_url"].partition("base64,")[2] for part in parts if "image_url" in part]
            if kind == "function_call":
                entry.calls.append((item["call_id"], item["name"], arguments_of(item["arguments"])))
            if kind == "reasoning":
                entry.proof = [item]
            elif role == "assistant" and entry.proof:
                entry.proof.append([item.get("id"), item.get("phase")])
            elif role == "assistant" and item.get("id", "").endswith("_reasoned"):
                raise Refusal(f"Item '{item['id']}' was provided without its required 'reasoning' item.")
        if any(entry.proof and len(entry.proof) == 1 for entry in entries):
            raise Refusal("Item 'rs_1' of type 'reasoning' was provided without its required following item.")
        return entries

    def _items(self, said):
        """Each item as it starts, the name and tokens of its deltas, and what it has in the end."""
        mark = "_reasoned" if said.reasoning else ""
        if said.reasoning:
            start = {"type": "reasoning", "id": f"rs_{signature()}", "summary": [], "encrypted_content": "incomplete"}
            end = {"summary": [{"type": "summary_text", "text": "".join(said.reasoning)}]}
            delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
            yield start, delta, said.reasoning, end | {"encrypted_content": signature()}
        if said.text:
            start = {"type": "message", "id": f"msg_{signature()}{mark}", "role": "assistant", "content": []}
            start |= {"status": "in_progress", "phase": "commentary" if said.calls else "final_answer"}
            end = {"content": [{"type": "output_text", "text": "".join(said.text), "annotations": [], "logprobs": []}]}
            delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
            yield start, delta, said.text, end | {"status": "completed"}
        for call_id, name, arguments in said.calls:
            start = {"type": "function_call", "id": f"fc_{signature()}{mark}", "call_id": call_id, "name": name}
            end = {"arguments": "".join(arguments), "status": "completed"}
            yield start | {"arguments": ""}, {"type": "response.function_call_arguments.delta"}, arguments, end

    def _events(self, said, body):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": body.get("tools", []), "error": None}
        items = list(self._items(said))
        output = [start | end for start, _, _, end in items]
        if said.reasoning:
            said.proof = [output[0], *([item["id"], item.get("phase")] for item in output[1:])]
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}, 0
        for index, (start, delta, tokens, _) in enumerate(items):
            yield {"type": "response.output_item.added", "output_index": index, "item": start}, 0
            for token in tokens:
                yield delta | {"output_index": index, "item_id": start["id"], "delta": token}, 1
            yield {"type": "response.output_item.done", "output_index": index, "item": output[index]}, 0
        usage = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens}
        usage["total_tokens"] = said.input_tokens + said.output_tokens
        usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": len(said.reasoning)}
        status = "incomplete" if said.was_cut else "completed"
        response = response | {"status": status, "output": output, "usage": usage}
        response["incomplete_details"] = {"reason": "max_output_tokens"} if said.was_cut else None
        yield {"type": f"response.{status}", "response": response}, 0

    def events(self, said, body):
        for number, (event, tokens) in enumerate(self._events(said, body)):
            yield event | {"sequence_number": number}, tokens

    def overloaded(self):
        return {"type": "error", "code": "server_error", "message": "The server is overloaded", "sequence_number": 0}

    def too_long(self, tokens, window):
        return "Your input exceeds the context window of this model. Please adjust your input and try again."


WIRES = {"chat": Chat(), "anthropic": Anthropic(), "responses": Responses()}
WIRES |= {dialect: Chat(dialect) for dialect in ("deepseek", "gemini", "openrouter", "mistral")}
