"""Answers in an operator's place: it admits everything, converts by renaming, and lists the kinds of API services."""

import json
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from olm_api import Json


class Backend(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: tuple[str, int], key_and_certificate: Path, apis: list[Json]) -> None:
        super().__init__(address, Handler)
        self.apis = apis

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(key_and_certificate)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """The API server hangs up while OLM changes certificates, and then tries again."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Backend

    def do_GET(self) -> None:
        group_version = self.path.partition("?")[0].removeprefix("/apis/")
        apis = [api for api in self.server.apis if f"{api['group']}/{api['version']}" == group_version]
        if not apis:
            self.send_error(404)
            return

        # With no verbs, the controllers do not try to list them.
        resources = [{"name": api["name"], "kind": api["kind"], "namespaced": True, "verbs": []} for api in apis]
        self.answer(
            {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": group_version, "resources": resources}
        )

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")

        response = {"uid": request["uid"]}
        if review["kind"] == "ConversionReview":
            version = {"apiVersion": request["desiredAPIVersion"]}
            response["convertedObjects"] = [item | version for item in request["objects"]]
            response["result"] = {"status": "Success"}
        else:
            response["allowed"] = True
        self.answer(review | {"response": response})

    def answer(self, content: Json) -> None:
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """Standard error is for the run's progress."""
