"""The vendors' wire formats: how each reads a conversation, what it refuses, and how it streams a reply."""

import json

UNSUPPORTED = {"allOf", "oneOf", "not", "if", "default", "patternProperties", "dependentRequired", "uniqueItems"}
STREAM = {"content-type": "text/event-stream"}


def error(kind, message, **more):
    return json.dumps({"type": "error", "error": {"type": kind, "message": message, **more}})


def sse(*events):
    return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


def data(*events):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in events)


class Anthropic:
    name, path = "anthropic", r"/v1/messages(\?beta=true)?"

    def key(self, headers):
        if "oauth-" in headers.get("anthropic-beta", ""):
            return headers.get("authorization", "").removeprefix("Bearer ")
        key = headers.get("x-api-key", "")
        return "" if key.startswith("sk-ant-oat") else key

    def problems(self, body, headers):
        missing = [name for name in ("model", "max_tokens", "messages") if name not in body]
        return [f"{name}: Field required" for name in missing] + [
            f"{name} header is required" for name in ("anthropic-version",) if name not in headers
        ]

    def schema(self, body):
        return next((t["input_schema"] for t in body.get("tools", []) if t["name"] == "StructuredOutput"), None)

    def shell(self, command):
        return "Bash", {"command": command}

    def answer(self, text, body):
        try:
            return ("StructuredOutput", json.loads(text)) if self.schema(body) else (None, text)
        except ValueError:
            return None, text

    def no_such_model(self, model):
        return 404, error("not_found_error", f"model: {model}"), {}

    def overloaded(self):
        start = {"type": "message_start", "message": {"usage": {"input_tokens": 1000}}}
        return 200, sse(start, json.loads(error("overloaded_error", "Overloaded"))), STREAM

    def reply(self, body, id, tool, content, tokens):
        usage = {"input_tokens": tokens[0], "output_tokens": 1}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        if tool:
            block = {"type": "tool_use", "id": id, "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(content)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": content}
        ending = {"stop_reason": "tool_use" if tool else "end_turn"}
        return sse(
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": tokens[1]}},
            {"type": "message_stop"},
        )


class OpenAI:
    name, path = "openai", r"/v1/responses"

    def key(self, headers):
        return headers.get("authorization", "").removeprefix("Bearer ")

    def problems(self, body, headers):
        format = body.get("text", {}).get("format", {})
        if not format.get("strict"):
            return []
        root = [] if format["schema"].get("type") == "object" else ["the schema's root must be an object"]
        return root + list(strict_problems(format["schema"]))

    def schema(self, body):
        return body.get("text", {}).get("format", {}).get("schema")

    def shell(self, command):
        return "exec_command", {"cmd": command, "yield_time_ms": 30000}

    def answer(self, text, body):
        return None, with_nulls(text, self.schema(body))

    def no_such_model(self, model):
        return 404, error("invalid_request_error", f"The model `{model}` does not exist.", code="model_not_found"), {}

    def overloaded(self):
        failed = {"type": "response.failed", "response": {"error": {"code": "server_is_overloaded", "message": "Busy"}}}
        return 200, sse({"type": "response.created", "response": {"id": "resp_0"}}, failed), STREAM

    def reply(self, body, id, tool, content, tokens):
        item, deltas = self._item(body, id, tool, content) | {"id": f"item_{id}", "status": "completed"}, []
        if not tool:
            deltas = [{"type": "response.output_text.delta", "item_id": item["id"], "delta": content}]
        usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
        response = {"id": f"resp_{id}", "created_at": 0, "model": body["model"]}
        return sse(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.added", "output_index": 0, "item": item | ({} if tool else {"content": []})},
            *deltas,
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        )

    def _item(self, body, id, tool, content):
        if not tool:
            return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": content}]}
        if any(each.get("type") == "additional_tools" for each in body["input"]):  # newer models call tools by script
            script = f"text(await tools.{tool.replace('.', '__')}({json.dumps(content)}))"
            pragma = '// @exec: {"yield_time_ms": 120000}\n'
            return {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": pragma + script}
        namespace, _, name = tool.rpartition(".")
        item = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(content)}
        return item | ({"namespace": namespace} if namespace else {})


class Chat(OpenAI):
    """Chat Completions, as other providers and local servers speak it."""

    name, path = "chat", r"/v1/chat/completions"

    def problems(self, body, headers):
        return [] if body.get("messages") else ["messages is required"]

    def overloaded(self):
        opening = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}]}
        return 200, ": processing\n\n" + data(opening, {"error": {"code": 502, "message": "Provider error"}}), STREAM

    def reply(self, body, id, tool, content, tokens):
        call = {"index": 0, "id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(content)}}
        chunks = [
            {"choices": [{"index": 0, "delta": {"tool_calls": [call]} if tool else {"content": content}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}]},
        ]
        if body.get("stream_options", {}).get("include_usage"):
            usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
            chunks.append({"choices": [], "usage": usage})
        return data(*chunks) + "data: [DONE]\n\n"


class Google:
    name, path = "google", r"/v1beta/models/[\w.-]+:(streamGenerateContent\?alt=sse|generateContent)"

    def key(self, headers):
        return headers.get("x-goog-api-key", "")

    def problems(self, body, headers):
        return [] if body.get("contents") else ["contents is not specified"]

    def schema(self, body):
        return None

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def answer(self, text, body):
        """It talks beside its answer, until it is asked to mend one."""
        talk = "" if "# Your answer could not be read" in text_of(body) else "An empty `{}` would not do, so:\n"
        return None, f"{talk}```json\n{text}\n```"

    def no_such_model(self, model):
        return 404, json.dumps({"error": {"code": 404, "message": f"models/{model} is not found."}}), {}

    def overloaded(self):
        return 200, data({"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy"}}), STREAM

    def reply(self, body, id, tool, content, tokens):
        part = {"functionCall": {"id": id, "name": tool, "args": content}} if tool else {"text": content}
        usage = {"promptTokenCount": tokens[0], "candidatesTokenCount": tokens[1], "totalTokenCount": sum(tokens)}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


DIALECTS = [Anthropic(), OpenAI(), Google(), Chat()]


def strict_problems(schema):
    """What OpenAI's structured outputs refuse."""
    yield from (f"'{key}' is not permitted" for key in UNSUPPORTED & schema.keys())
    if "$ref" in schema and len(schema) > 1:
        yield "$ref cannot have keywords beside it"
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        yield "a schema must have a 'type' key"
    fields = schema.get("properties", {})
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "'additionalProperties' must be false"
    if set(schema.get("required", [])) != set(fields):
        yield "'required' must include every key in properties"
    items = [schema["items"]] if "items" in schema else []
    for inner in [*fields.values(), *schema.get("anyOf", []), *schema.get("$defs", {}).values(), *items]:
        yield from strict_problems(inner)


def with_nulls(text, schema):
    """A strict model cannot leave a field out, so it says null."""
    try:
        return json.dumps(filled(json.loads(text), schema or {}))
    except ValueError:
        return text


def filled(value, schema):
    schema = schema.get("anyOf", [schema])[0]
    if isinstance(value, dict) and "properties" in schema:
        return {name: filled(value.get(name), field) for name, field in schema["properties"].items()}
    return [filled(each, schema.get("items", {})) for each in value] if isinstance(value, list) else value


def text_of(value):
    """Every string in a request."""
    if isinstance(value, dict | list):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
