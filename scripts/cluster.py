"""Runs the tests that need a real API server. Usage: cluster.py CSV_CRD_FILE"""

import os
import secrets
import ssl
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from servers import api_server

TOKEN = secrets.token_hex()


def request_until_accepted(url: str, body: bytes | None = None) -> None:
    # The server has just made its own certificate.
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/yaml"}
    request = urllib.request.Request(url, body, headers)
    deadline = time.monotonic() + 120
    while True:
        try:
            opener.open(request).close()
            return
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def main() -> int:
    with api_server(TOKEN) as url:
        request_until_accepted(f"{url}/readyz")
        definition = Path(sys.argv[1]).read_bytes()
        request_until_accepted(f"{url}/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        request_until_accepted(f"{url}/apis/operators.coreos.com/v1alpha1/clusterserviceversions")
        command = ["cargo", "test", "--locked", "--lib", "--", "--ignored", "--nocapture", "validator::cluster"]
        return subprocess.run(command, env=os.environ | {"API_SERVER": url, "API_TOKEN": TOKEN}).returncode


if __name__ == "__main__":
    sys.exit(main())
