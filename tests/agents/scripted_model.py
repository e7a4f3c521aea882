"""Runs one host against a model that follows a script, and prints the conversation's requests as JSON.

It is started in a network namespace of its own, so the host can reach nothing but this server on the loopback.
Its input is `{"api", "steps", "command", "env"}`. A step is `[tool, arguments]`; after the last, the model says done.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

PORT = 8642
URL = f"http://127.0.0.1:{PORT}"
SUMMARY = "<state_snapshot>Some files were read.</state_snapshot>"  # for any request outside the conversation


def anthropic(number, tool, content):
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    usage = {"input_tokens": 1, "output_tokens": 1}
    if tool:
        opening = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": {}}
        rest = {"type": "input_json_delta", "partial_json": json.dumps(content)}
    else:
        opening, rest = {"type": "text", "text": ""}, {"type": "text_delta", "text": content}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": opening}
    yield {"type": "content_block_delta", "index": 0, "delta": rest}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def openai(number, tool, content):
    namespace, _, name = (tool or "").rpartition(".")  # an MCP server's tools have one
    call = {"call_id": f"t{number}", "name": name} | ({"namespace": namespace} if namespace else {})
    if not tool:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": content}]}
    elif isinstance(content, str):
        item = {**call, "type": "custom_tool_call", "input": content}
    else:
        item = {**call, "type": "function_call", "arguments": json.dumps(content)}
    usage = {"input_tokens": 500, "output_tokens": 1, "total_tokens": 501}
    yield {"type": "response.created", "response": {"id": f"r{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}}


def gemini(_number, tool, content):
    part = {"functionCall": {"name": tool, "args": content}} if tool else {"text": content}
    usage = {"usageMetadata": {"promptTokenCount": 50_000}}
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}], **usage}


APIS = {"anthropic": anthropic, "openai": openai, "gemini": gemini}


def serve(api, steps, requests):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            step = None, SUMMARY
            if request.get("tools") and "count" not in self.path:
                requests.append(json.dumps(request, ensure_ascii=False))
                step = steps.pop(0) if steps else (None, "Done.")
            events = list(api(f"{id(requests)}x{len(requests)}", *step))
            if self.path.endswith(":generateContent"):
                self.respond("application/json", json.dumps(events[0]))
            else:
                self.respond("text/event-stream", "".join(map(server_sent, events)))

        def respond(self, kind, body):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            """The host's own output says more."""

    Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True).start()


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def raise_loopback():
    """It is down in a new namespace. The numbers are Linux's SIOCSIFFLAGS and IFF_UP."""
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))


def main():
    script, requests = json.load(sys.stdin), []
    raise_loopback()
    serve(APIS[script["api"]], script["steps"], requests)
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
    subprocess.run(script["command"], env=script["env"], timeout=200, check=True, **streams)
    print(json.dumps(requests))


if __name__ == "__main__":
    main()
