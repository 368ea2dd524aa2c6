"""The part of a schema registry's REST interface that serializers and a worker use, on loopback."""

import json
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

SECRET = "till:s3cret-word"


class SchemaRegistry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.is_down = f"http://127.0.0.1:{self.server_port}", False
        self.entries = {}
        """By path."""
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def register(self, subject, entry):
        number = len(self.entries) + 1
        self.entries[f"/schemas/ids/{number}"] = entry
        self.entries[f"/subjects/{subject}/versions/1"] = entry
        return number

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        entry = self.server.entries.get(self.path)
        self.answer(*((200, entry) if entry else (404, {"error_code": 40403})))

    def do_POST(self):
        entry = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.partition("?")[0].endswith("/versions"):
            return self.answer(404, {"error_code": 404})
        return self.answer(200, {"id": self.server.register(self.path.split("/")[2], entry)})

    def answer(self, status, body):
        if self.headers["Authorization"] != f"Basic {b64encode(SECRET.encode()).decode()}":
            status, body = 401, {"error_code": 401}
        self.send_response(503 if self.server.is_down else status)
        self.end_headers()
        self.wfile.write(b"" if self.server.is_down else json.dumps(body).encode())

    def log_message(self, *_):
        pass
