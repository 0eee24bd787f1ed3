"""A namespace and a copy of the fixture for one scenario on a real API server."""

import itertools
import json
import shutil
from pathlib import Path
from typing import Any

from checks import FIXTURE, bundle, must

Json = dict[str, Any]
API_VERSIONS = {
    "APIService": "apiregistration.k8s.io/v1",
    "ClusterRole": "rbac.authorization.k8s.io/v1",
    "ClusterRoleBinding": "rbac.authorization.k8s.io/v1",
    "ClusterServiceVersion": "operators.coreos.com/v1alpha1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "Deployment": "apps/v1",
    "InstallPlan": "operators.coreos.com/v1alpha1",
    "OperatorCondition": "operators.coreos.com/v2",
    "OperatorGroup": "operators.coreos.com/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "Role": "rbac.authorization.k8s.io/v1",
    "RoleBinding": "rbac.authorization.k8s.io/v1",
    "Subscription": "operators.coreos.com/v1alpha1",
}
DONE = "InstallSucceeded"
UNMET = "RequirementsNotMet"
CSV = "widget-operator.v1.2.0"
PREVIOUS = "widget-operator.v1.1.0"
NUMBERS = itertools.count()


class Scene:
    """Each has an API group of its own, so that scenes do not meet. The program under test runs as `reader`."""

    reader = Path()

    def __init__(self, groups: int = 1, labels: Json | None = None, **group_spec: object) -> None:
        self.name = f"scene{next(NUMBERS)}"
        self.group = f"{self.name}.example"

        manifests = shutil.copytree(FIXTURE, Path(self.name)) / "manifests"
        for path in manifests.iterdir():
            path.write_text(path.read_text().replace("acme.example", self.group))
        self.csv = next(manifests.glob("*version.yaml"))
        self.crd = next(manifests.glob("*widgets.yaml"))

        namespace = self.manifest("Namespace", self.name, {"labels": labels})
        operator_groups = [self.manifest("OperatorGroup", f"g{n}", spec=group_spec) for n in range(groups)]
        self.create(namespace, *operator_groups)

    def manifest(self, kind: str, name: str, metadata: Json | None = None, **fields: object) -> Json:
        api = f"{self.group}/v1" if kind == "Widget" else API_VERSIONS.get(kind, "v1")
        return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}

    def kubectl(self, *words: object, stdin: str = "") -> str:
        return must("kubectl", "-n", self.name, *words, stdin=stdin)

    def create(self, *objects: Json) -> None:
        self.kubectl("create", "--validate=false", "-f-", stdin="".join(map(json.dumps, objects)))

    def create_crd(self) -> None:
        self.kubectl("create", "--validate=false", "-f", self.crd)
        self.kubectl("wait", "--for=condition=Established", "crd", f"widgets.{self.group}")

    def create_other_csv(self, name: str) -> None:
        owned = [{"name": f"widgets.{self.group}", "version": "v1", "kind": "Widget"}]
        spec = {"displayName": "", "install": {"strategy": "deployment"}, "customresourcedefinitions": {"owned": owned}}
        self.create(self.manifest("ClusterServiceVersion", name, spec=spec))

    def subscribe(self, **status: object) -> None:
        spec = {"name": "widget-operator", "source": "a", "sourceNamespace": "b"}
        self.create(self.manifest("Subscription", "mine", spec=spec))
        self.set_status("subscription", "mine", lastUpdated="2026-01-01T00:00:00Z", **status)

    def set_status(self, resource: str, name: str, **status: object) -> None:
        patch = json.dumps({"status": status})
        self.kubectl("patch", resource, name, "--subresource=status", "--type=merge", "-p", patch)

    def ship(self, manifest: Json) -> Path:
        path = self.csv.with_name(f"{manifest['metadata']['name']}.json")
        path.write_text(json.dumps(manifest))
        return path

    def edit(self, path: Path, old: str, new: str) -> None:
        if old not in path.read_text():
            raise ValueError(f"{path} has no {old}")
        path.write_text(path.read_text().replace(old, new))

    def add_to_spec(self, line: str) -> None:
        self.edit(self.csv, "  install:\n", f"  {line}\n  install:\n")

    def add_to_pod(self, line: str) -> None:
        self.edit(self.csv, "containers:\n", f"{line}\n{' ' * 16}containers:\n")

    def ask(self, command: str, *flags: object, namespace: str = "") -> Any:  # noqa: ANN401
        """The JSON that a command prints for this scene, with its exit status under `status`."""
        where = ["-n", namespace or self.name, f"--kubeconfig={self.reader}"]
        finished = bundle(command, self.name, "-o", "json", *where, *flags)
        return json.loads(finished.stdout) | {"status": finished.returncode}

    def findings(self, *flags: object) -> list[Json]:
        return list(self.ask("preflight", *flags)["bundles"][0]["findings"])

    def expect(self, reason: str | None, *rules: str, by_hand: bool = False) -> tuple[str, bool]:
        """Whether preflight predicts this reason, with exactly these rules."""
        flags = ["--by-hand"] if by_hand else []
        report = self.ask("preflight", *flags)
        result = report["bundles"][0]

        found = sorted(finding["rule"].removeprefix("cluster/") for finding in result["findings"])
        has_errors = any(finding["severity"] == "error" for finding in result["findings"])
        is_right = found == sorted(rules) and result.get("prediction", {}).get("reason") == reason
        expected_status = 1 if has_errors else 0
        return f"{reason} {rules}: {report}", is_right and report["status"] == expected_status

    def fix(self, *flags: object) -> None:
        """Runs each command that preflight prints, as the administrator."""
        for finding in self.findings(*flags):
            if "run: " in finding["help"]:
                must("sh", "-c", finding["help"].split("run: ", 1)[1].replace(f" --kubeconfig={self.reader}", ""))
