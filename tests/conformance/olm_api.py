"""A client of the API server that keeps its connection. Starting kubectl for each request costs too much."""

import http.client
import json
import ssl
import time
from typing import Any

from servers import Cluster

Json = dict[str, Any]

CORE = "/api/v1"
APPS = "/apis/apps/v1"
BATCH = "/apis/batch/v1"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
OLM_V1 = "/apis/operators.coreos.com/v1"
OLM = "/apis/operators.coreos.com/v1alpha1"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"


class Undecided(Exception):
    """The harness could not find out. That says nothing about the bundle."""


class ApiError(Undecided):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, cluster: Cluster) -> None:
        trust = ssl.create_default_context(cafile=cluster.directory / "pki/apiserver.crt")
        self.connection = http.client.HTTPSConnection(cluster.url.removeprefix("https://"), context=trust, timeout=90)
        self.authorization = f"Bearer {cluster.token}admin"

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        # The server asks for patience while it fills the cache of a new kind.
        for _ in range(30):
            try:
                return self.request_once(method, path, body)
            except ApiError as error:
                if error.status != 429:
                    raise
            time.sleep(0.5)
        return self.request_once(method, path, body)

    def request_once(self, method: str, path: str, body: Json | None) -> Json:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": self.authorization, "Content-Type": content_type}
        try:
            self.connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = self.connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise Undecided(f"{method} {path}: {error}") from error

        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {text}")
        return dict(json.loads(text))

    def unless_gone(self, method: str, path: str, body: Json | None = None) -> Json | None:
        """For an object that a controller may delete at any time."""
        try:
            return self.request(method, path, body)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def create(self, collection: str, name: str, **fields: object) -> Json:
        return self.request("POST", collection, {"metadata": {"name": name}, **fields})

    def items(self, collection: str) -> list[Json]:
        # Version 0 is answered from the server's cache.
        return list(self.request("GET", f"{collection}?resourceVersion=0")["items"])


def name_of(item: Json) -> str:
    return str(item["metadata"]["name"])


def path_of(api: str, plural: str, item: Json) -> str:
    return f"{api}/namespaces/{item['metadata']['namespace']}/{plural}/{name_of(item)}"


def conditions_of(item: Json) -> list[Json]:
    return list(item.get("status", {}).get("conditions") or [])
