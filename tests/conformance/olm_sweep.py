"""Removes what a case left, so that the next can use the same names for its cluster-wide objects."""

import time

from olm_api import API_SERVICES, CORE, CRDS, OLM, OLM_V1, RBAC, Api, Json, Undecided, name_of
from olm_rig import CONSOLE_KINDS

ADMISSION = "/apis/admissionregistration.k8s.io/v1"
WEBHOOKS = [f"{ADMISSION}/validatingwebhookconfigurations", f"{ADMISSION}/mutatingwebhookconfigurations"]
SHARED_COLLECTIONS = [
    *WEBHOOKS,
    API_SERVICES,
    CRDS,
    f"{RBAC}/clusterrolebindings",
    f"{RBAC}/clusterroles",
    f"{RBAC}/namespaces/kube-system/rolebindings",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
    f"{OLM_V1}/operators",
    *(f"/apis/console.openshift.io/v1/{kind.lower()}s" for kind in CONSOLE_KINDS),
]
NO_FINALIZERS: Json = {"metadata": {"finalizers": None}}


class Sweeper:
    """Make it before the first case. Whatever exists then is kept."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.kept = self.contents(SHARED_COLLECTIONS)

    def contents(self, collections: list[str]) -> dict[str, Json]:
        return {f"{path}/{name_of(item)}": item for path in collections for item in self.api.items(path)}

    def sweep(self, namespaces: list[str], stored: list[str]) -> None:
        # These go first, while their conversion webhook still answers.
        for path in stored:
            self.api.unless_gone("PATCH", path, NO_FINALIZERS)
            self.api.unless_gone("DELETE", path)

        # The controller empties a namespace only after some seconds. Until then OLM would go on installing.
        collections = []
        for namespace in namespaces:
            self.api.request("DELETE", f"{CORE}/namespaces/{namespace}")
            for plural in ("subscriptions", "installplans", "catalogsources", "clusterserviceversions"):
                collections.append(f"{OLM}/namespaces/{namespace}/{plural}")
            collections.append(f"{OLM_V1}/namespaces/{namespace}/operatorgroups")

        # OLM may be midway through a plan, so one look that finds nothing is not enough.
        deadline = time.monotonic() + 60
        clean_looks = 0
        while namespaces and clean_looks < 2:
            left = self.remove_from(collections + SHARED_COLLECTIONS)
            clean_looks = 0 if left else clean_looks + 1
            if time.monotonic() > deadline:
                raise Undecided(f"could not remove {left}")
            time.sleep(0.5)

    def remove_from(self, collections: list[str]) -> list[str]:
        left = []
        for path, item in self.contents(collections).items():
            if path in self.kept or is_kept_by_the_cluster(item):
                continue

            if "deletionTimestamp" not in item["metadata"]:
                self.api.unless_gone("DELETE", path)
            elif path.startswith(CRDS):
                # Without this one, stored resources would come back with the next CRD of the name.
                own = [name for name in item["metadata"].get("finalizers", []) if name.startswith("customresource")]
                if own != item["metadata"].get("finalizers", []):
                    self.api.unless_gone("PATCH", path, {"metadata": {"finalizers": own}})
            else:
                self.api.unless_gone("PATCH", path, NO_FINALIZERS)
            left.append(path)
        return left


def is_kept_by_the_cluster(item: Json) -> bool:
    """The API server registers an API service for each CRD's group, and removes it with the CRD."""
    return "kube-aggregator.kubernetes.io/automanaged" in item["metadata"].get("labels", {})
