# These cases are model-written. ../written_cases.py describes the format.

shared:
  - &validating
    append csv /spec/webhookdefinitions:
      type: ValidatingAdmissionWebhook
      generateName: vwidget.acme.example
      deploymentName: widget-operator
      containerPort: 443
      targetPort: 9443
      webhookPath: /validate-widget
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Fail
      rules:
        - {apiGroups: [acme.example], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets]}
  - &conversion
    append csv /spec/webhookdefinitions:
      type: ConversionWebhook
      generateName: cwidget.acme.example
      deploymentName: widget-operator
      containerPort: 443
      targetPort: 9443
      webhookPath: /convert
      admissionReviewVersions: [v1]
      sideEffects: None
      conversionCRDs: [widgets.acme.example]
  - &apiservice
    append csv /spec/apiservicedefinitions/owned:
      {group: stats.acme.example, version: v1, kind: Reading, name: readings, deploymentName: widget-operator, containerPort: 6443}
  - &second-version
    append crd /spec/versions:
      name: v2
      served: true
      storage: false
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - &gears
    write manifests/gears.yaml:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gears.acme.example}
      spec:
        group: acme.example
        scope: Namespaced
        names: {kind: Gear, plural: gears}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - &own-gears
    append csv /spec/customresourcedefinitions/owned: {name: gears.acme.example, version: v1, kind: Gear}
  - &agent
    append install /deployments:
      name: widget-agent
      spec:
        selector: {matchLabels: {app: widget-agent}}
        template:
          metadata: {labels: {app: widget-agent}}
          spec:
            serviceAccountName: widget-operator
            containers: [{name: agent, image: "registry.example/acme/widget-agent:v1"}]
  - &config
    write manifests/config.yaml: {apiVersion: v1, kind: ConfigMap, metadata: {name: widget-config}, data: {level: info}}
  - &secret
    write manifests/secret.yaml: {apiVersion: v1, kind: Secret, metadata: {name: widget-secret}, stringData: {greeting: hello}}
  - &account
    write manifests/account.yaml: {apiVersion: v1, kind: ServiceAccount, metadata: {name: widget-helper}}
  - &role
    write manifests/role.yaml:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: widget-reader}
      rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  - &binding
    write manifests/binding.yaml:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: widget-reader}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: widget-reader}
      subjects: [{kind: ServiceAccount, name: widget-operator}]
  - &budget
    write manifests/budget.yaml:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: widget-operator}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: widget-operator}}}
  - &priority
    write manifests/priority.yaml: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: widget-high}, value: 1000}
  - &policy
    write manifests/policy.yaml:
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: widget-operator}
      spec: {podSelector: {matchLabels: {app: widget-operator}}}

cases:
  # The CSV's fields, annotations, labels and descriptors

  - case: csv-created-at-unquoted
    what: The annotation `createdAt` is an unquoted timestamp.
    edits:
      - set csv /metadata/annotations/createdAt: 2025-03-04T10:15:00Z

  - case: csv-label-with-space
    what: A label on the CSV holds the vendor's full name.
    edits:
      - set csv /metadata/labels: {vendor: Acme Corporation}

  - case: csv-min-kube-two-parts
    what: The minimum Kubernetes version has no patch number.
    edits:
      - set csv /spec/minKubeVersion: "1.25"

  - case: csv-name-other-version
    what: The CSV's name has another version than its spec.
    edits:
      - set csv /metadata/name: widget-operator.v1.2.1

  - case: csv-keywords-string
    what: The keywords are one string with commas.
    edits:
      - set csv /spec/keywords: widgets, gears

  - case: csv-descriptor-stale-path
    what: A status descriptor names a field that the CRD lacks.
    edits:
      - set owned /statusDescriptors:
          [{path: "conditions[0].reason", displayName: Reason, x-descriptors: ["urn:alm:descriptor:text"]}]

  - case: csv-annotation-two-slashes
    what: An annotation's key has two slashes.
    edits:
      - set csv /metadata/annotations/acme.example~1docs~1url: https://acme.example/docs

  - case: csv-maturity-free-text
    what: The maturity is a phrase outside the usual list.
    edits:
      - set csv /spec/maturity: Tech Preview

  - case: csv-one-install-mode
    what: Only the supported install mode is listed.
    edits:
      - set csv /spec/installModes: [{type: AllNamespaces, supported: true}]

  - case: csv-long-csv-name
    what: The CSV's name has a long nightly suffix with a commit hash.
    edits:
      - set csv /metadata/name: widget-operator.v1.2.0-nightly.20250304.g4f2a9c1d7e8b3a6f5c0d9e2b1a7c8d3e4f5a6b7c
      - set csv /spec/version: 1.2.0-nightly.20250304.g4f2a9c1d7e8b3a6f5c0d9e2b1a7c8d3e4f5a6b7c

  - case: csv-spec-labels-free-text
    what: The spec's own labels hold free text.
    edits:
      - set csv /spec/labels: {owner: Acme platform team}

  - case: csv-strategy-capitalised
    what: The install strategy is spelt with a capital.
    edits:
      - set csv /spec/install/strategy: Deployment

  # Owned and required CRDs, and native APIs

  - case: apis-owned-singular
    what: The owned CRD is named in the singular.
    edits:
      - set owned /name: widget.acme.example

  - case: apis-unowned-crd
    what: A second CRD is shipped that the CSV does not mention.
    edits:
      - *gears

  - case: apis-owned-unserved
    what: The CSV also owns a version that is not served.
    edits:
      - *second-version
      - set crd /spec/versions/1/served: false
      - append csv /spec/customresourcedefinitions/owned: {name: widgets.acme.example, version: v2, kind: Widget}

  - case: apis-required-shipped
    what: A second CRD is shipped and listed as required rather than owned.
    edits:
      - *gears
      - set csv /spec/customresourcedefinitions/required: [{name: gears.acme.example, version: v1, kind: Gear}]

  - case: apis-native-core-empty
    what: A native API has the empty group.
    edits:
      - set csv /spec/nativeAPIs: [{group: "", version: v1, kind: ConfigMap}]

  - case: apis-native-beta-autoscaler
    what: A native API is the autoscaler at v2beta2.
    edits:
      - set csv /spec/nativeAPIs: [{group: autoscaling, version: v2beta2, kind: HorizontalPodAutoscaler}]

  - case: apis-one-of-two-versions-owned
    what: The CRD serves two versions, and the CSV owns the one that is not stored.
    edits:
      - *second-version
      - set owned /version: v2

  - case: apis-copied-list-kind
    what: A second CRD keeps the list kind of the one it was copied from.
    edits:
      - *gears
      - *own-gears
      - set manifests/gears.yaml /spec/names/listKind: WidgetList

  # Dependencies and properties

  - case: resolution-dependency-builtin-api
    what: The bundle depends on Ingress as a GVK.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.gvk, value: {group: networking.k8s.io, version: v1, kind: Ingress}}]}

  - case: resolution-dependency-own-package
    what: The bundle depends on its own package, in a range that holds it.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.package, value: {packageName: widget-operator, version: ">=1.0.0"}}]}

  - case: resolution-dependency-label
    what: The bundle depends on a label that nothing has.
    edits:
      - write dependencies: {dependencies: [{type: olm.label, value: {label: storage-provider}}]}

  - case: resolution-constraint-not
    what: A constraint excludes a rival package.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.constraint, value: {failureMessage: Remove the legacy operator, all: {constraints: [{not: {constraints: [{package: {packageName: legacy-widgets, versionRange: ">=0.0.0"}}]}}]}}}]}

  - case: resolution-constraint-cel-unmet
    what: A CEL constraint asks for a property that no bundle has.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.constraint, value: {failureMessage: Must be certified, cel: {rule: 'properties.exists(p, p.type == "certified")'}}}]}

  - case: resolution-property-required-package
    what: A required package is declared among the properties.
    edits:
      - write properties:
          {properties: [{type: olm.package.required, value: {packageName: etcd, versionRange: ">=0.9.0"}}]}

  - case: resolution-property-package-repeated
    what: The properties repeat the package and version.
    edits:
      - write properties: {properties: [{type: olm.package, value: {packageName: widget-operator, version: 1.2.0}}]}

  - case: resolution-annotation-required-api
    what: The CSV's annotation `olm.properties` requires an absent API.
    edits:
      - set csv /metadata/annotations/olm.properties:
          '[{"type": "olm.gvk.required", "value": {"group": "other.example", "version": "v1", "kind": "Wheel"}}]'

  - case: resolution-property-extra-api
    what: The properties claim an API that no CRD provides.
    edits:
      - write properties: {properties: [{type: olm.gvk, value: {group: acme.example, version: v1, kind: Sprocket}}]}

  # Admission and conversion webhooks

  - case: webhook-side-effects-unknown
    what: A webhook's side effects are Unknown, as v1beta1 allowed.
    edits:
      - *validating
      - set webhook /sideEffects: Unknown

  - case: webhook-no-ports
    what: A webhook gives neither port.
    edits:
      - *validating
      - remove webhook /containerPort
      - remove webhook /targetPort

  - case: webhook-unprefixed-deployment
    what: A webhook names the deployment as it was before kustomize renamed it.
    edits:
      - *validating
      - set webhook /deploymentName: controller-manager

  - case: webhook-trailing-slash
    what: A webhook's path ends in a slash.
    edits:
      - *validating
      - set webhook /webhookPath: /validate/widgets/

  - case: webhook-same-name-one-type
    what: Two validating webhooks with different paths share a name.
    edits:
      - *validating
      - *validating
      - set webhook /webhookPath: /validate-widget-size

  - case: webhook-every-group
    what: A webhook matches widgets in every API group.
    edits:
      - *validating
      - set webhook /rules/0/apiGroups: ["*"]
      - set webhook /failurePolicy: Ignore

  - case: webhook-reinvocation-on-validating
    what: A validating webhook has a reinvocation policy.
    edits:
      - *validating
      - set webhook /reinvocationPolicy: IfNeeded

  - case: webhook-wildcard-and-version
    what: A webhook's versions are a wildcard and v1.
    edits:
      - *validating
      - set webhook /rules/0/apiVersions: [v1, "*"]

  - case: webhook-dotted-deployment
    what: The deployment behind a webhook has a dot in its name.
    edits:
      - *validating
      - set deployment /name: widget.operator
      - set webhook /deploymentName: widget.operator

  - case: webhook-conversion-one-version
    what: A conversion webhook serves a CRD with one version.
    edits:
      - *conversion

  - case: webhook-conversion-by-kind
    what: A conversion webhook names its CRD by kind.
    edits:
      - *second-version
      - *conversion
      - set webhook /conversionCRDs: [Widget]

  - case: webhook-named-target-port
    what: A webhook's target port is a name.
    edits:
      - *validating
      - append container /ports: {name: webhook-server, containerPort: 9443}
      - set webhook /targetPort: webhook-server

  # Owned API services

  - case: apiservice-no-deployment
    what: An API service names no deployment.
    edits:
      - *apiservice
      - remove apiservice /deploymentName

  - case: apiservice-two-kinds
    what: Two kinds share one API service.
    edits:
      - *apiservice
      - *apiservice
      - set apiservice /kind: Summary
      - set apiservice /name: summaries

  - case: apiservice-no-name
    what: An API service has no plural name.
    edits:
      - *apiservice
      - remove apiservice /name

  - case: apiservice-with-webhook
    what: One deployment serves an API service and a webhook.
    edits:
      - *apiservice
      - *validating

  # Permissions

  - case: permissions-namespaced-url
    what: A namespaced rule grants a non-resource URL.
    edits:
      - set install /permissions:
          [{serviceAccountName: widget-operator, rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}]

  - case: permissions-absent-group
    what: A rule names an API group that the cluster does not serve.
    edits:
      - append install /clusterPermissions/0/rules:
          {apiGroups: [monitoring.other.example], resources: [monitors], verbs: [create]}

  - case: permissions-empty-verbs
    what: A rule has an empty list of verbs.
    edits:
      - append install /clusterPermissions/0/rules: {apiGroups: [""], resources: [events], verbs: []}

  - case: permissions-default-account
    what: Permissions go to the default service account, which the pod uses.
    edits:
      - set install /clusterPermissions/0/serviceAccountName: default
      - remove pod /serviceAccountName

  - case: permissions-account-twice
    what: The same service account has two entries.
    edits:
      - append install /clusterPermissions:
          {serviceAccountName: widget-operator, rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}

  - case: permissions-empty-account
    what: A namespaced permission's service account is the empty string.
    edits:
      - set install /permissions:
          [{serviceAccountName: "", rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update]}]}]

  - case: permissions-account-mismatch
    what: The pod's service account differs from the one that has permissions.
    edits:
      - set pod /serviceAccountName: widget-operator-controller-manager

  # Deployments and pods

  - case: deployment-env-number
    what: An environment variable's value is an unquoted number.
    edits:
      - set container /env: [{name: WORKERS, value: 4}]

  - case: deployment-env-odd-name
    what: An environment variable's name starts with a digit and has a colon.
    edits:
      - set container /env: [{name: "3SCALE:URL", value: "https://acme.example"}]

  - case: deployment-env-value-and-source
    what: An environment variable has an empty value and a source.
    edits:
      - set container /env:
          [{name: WATCH_NAMESPACE, value: "", valueFrom: {fieldRef: {fieldPath: "metadata.annotations['olm.targetNamespaces']"}}}]

  - case: deployment-memory-megabytes
    what: The memory request is written in MB.
    edits:
      - set container /resources/requests/memory: 64MB

  - case: deployment-gpu-request-only
    what: An extended resource is requested without a limit.
    edits:
      - set container /resources/requests/acme.example~1lathe: 1

  - case: deployment-volume-no-source
    what: A volume has a name and no source.
    edits:
      - set pod /volumes: [{name: scratch}]
      - set container /volumeMounts: [{name: scratch, mountPath: /tmp}]

  - case: deployment-mode-octal
    what: A volume's file mode is 0644, in YAML 1.1's octal.
    edits:
      - *config
      - set pod /volumes: [{name: config, configMap: {name: widget-config, defaultMode: 0644}}]

  - case: deployment-liveness-two-successes
    what: The liveness probe needs two successes.
    edits:
      - set container /livenessProbe: {httpGet: {path: /healthz, port: 8081}, successThreshold: 2}

  - case: deployment-probe-relative-path
    what: A probe's path has no leading slash, and its port is not declared.
    edits:
      - set container /livenessProbe: {httpGet: {path: healthz, port: 8081}}

  - case: deployment-init-same-name
    what: An init container has the main container's name.
    edits:
      - set pod /initContainers:
          [{name: manager, image: "registry.example/acme/widget-operator:v1.2.0", args: [migrate]}]

  - case: deployment-generator-leftovers
    what: The deployment keeps a generator's empty strategy and null timestamp.
    edits:
      - set deployment /spec/strategy: {}
      - set deployment /spec/template/metadata/creationTimestamp: null

  - case: deployment-chart-label-plus
    what: A label of the pod holds a chart version with a plus sign.
    edits:
      - set deployment /spec/template/metadata/labels/helm.sh~1chart: widget-1.2.0+4f2a9c1

  - case: deployment-seccomp-old-spelling
    what: The seccomp type is spelt as in the old annotation.
    edits:
      - set pod /securityContext: {seccompProfile: {type: runtime/default}}

  - case: deployment-toleration-everything
    what: A toleration has only the operator Exists.
    edits:
      - set pod /tolerations: [{operator: Exists}]

  - case: deployment-spread-no-selector
    what: A spread constraint has no label selector.
    edits:
      - set pod /topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]

  - case: deployment-dns-none
    what: The DNS policy is None, with options but no servers.
    edits:
      - set pod /dnsPolicy: None
      - set pod /dnsConfig: {options: [{name: ndots, value: "2"}]}

  - case: deployment-port-in-two-containers
    what: A second container declares the same named port.
    edits:
      - append pod /containers:
          {name: proxy, image: "registry.example/acme/proxy:v1", ports: [{name: metrics, containerPort: 8443}]}

  - case: deployment-old-account-field
    what: The pod uses the deprecated field `serviceAccount`.
    edits:
      - remove pod /serviceAccountName
      - set pod /serviceAccount: widget-operator

  - case: deployment-sleep-hook
    what: A pre-stop hook sleeps longer than the grace period.
    edits:
      - set pod /terminationGracePeriodSeconds: 10
      - set container /lifecycle: {preStop: {sleep: {seconds: 15}}}

  # Shipped objects

  - case: object-service-low-node-port
    what: A Service asks for a node port equal to its own port.
    edits:
      - set service /spec/type: NodePort
      - set service /spec/ports/0/nodePort: 8443

  - case: object-service-foreign-namespace
    what: A Service keeps the namespace that kustomize gave it.
    edits:
      - set service /metadata/namespace: widget-system

  - case: object-service-long-port-name
    what: A Service's port has a name of 21 characters.
    edits:
      - set service /spec/ports/0/name: https-manager-metrics

  - case: object-secret-tls-empty
    what: A TLS Secret has both keys, empty, to be filled in later.
    edits:
      - write manifests/secret.yaml:
          {apiVersion: v1, kind: Secret, metadata: {name: widget-tls}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}

  - case: object-config-key-path
    what: A ConfigMap's key is a path.
    edits:
      - *config
      - set manifests/config.yaml /data/conf.d~1widget.conf: level=info

  - case: object-config-misspelt-field
    what: A ConfigMap has its settings under `spec`.
    edits:
      - write manifests/config.yaml:
          {apiVersion: v1, kind: ConfigMap, metadata: {name: widget-config}, spec: {level: info}}

  - case: object-account-also-in-csv
    what: The CSV's service account is shipped as well.
    edits:
      - *account
      - set manifests/account.yaml /metadata/name: widget-operator

  - case: object-cluster-binding-no-namespace
    what: A ClusterRoleBinding's service account has no namespace.
    edits:
      - *binding
      - set manifests/binding.yaml /kind: ClusterRoleBinding
      - set manifests/binding.yaml /roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}

  - case: object-binding-subject-group
    what: A RoleBinding's service account has the RBAC API group.
    edits:
      - *role
      - *binding
      - set manifests/binding.yaml /subjects/0/apiGroup: rbac.authorization.k8s.io

  - case: object-role-colon-name
    what: A Role's name has colons and capitals.
    edits:
      - *role
      - set manifests/role.yaml /metadata/name: acme:Widget:reader

  - case: object-policy-range-on-name
    what: A NetworkPolicy's port range starts at a named port.
    edits:
      - *policy
      - set manifests/policy.yaml /spec/ingress: [{ports: [{port: metrics, endPort: 9443}]}]

  - case: object-budget-no-disruption
    what: A PodDisruptionBudget allows no disruption at all.
    edits:
      - *budget
      - set manifests/budget.yaml /spec/maxUnavailable: 0%

  - case: object-priority-negative
    what: A PriorityClass with a negative value and a namespace is used by the pod.
    edits:
      - *priority
      - set manifests/priority.yaml /value: -10
      - set manifests/priority.yaml /metadata/namespace: widget-system
      - set pod /priorityClassName: widget-high

  # CRD schemas

  - case: schema-default-empty-parent
    what: The spec defaults to an empty object though it has a required field.
    edits:
      - set schema /properties/spec/default: {}

  - case: schema-int-or-string
    what: A field has no type, being an integer or a string.
    edits:
      - set fields /slack: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], default: 10%}

  - case: schema-lookahead-pattern
    what: A pattern has a negative lookahead.
    edits:
      - set fields /label: {type: string, pattern: "^(?!kube-)[a-z-]+$"}

  - case: schema-closed-object
    what: The spec forbids additional properties.
    edits:
      - set schema /properties/spec/additionalProperties: false

  - case: schema-required-absent
    what: A required field has no schema.
    edits:
      - append schema /properties/spec/required: diameter

  - case: schema-metadata-labels
    what: The schema describes the labels in the metadata.
    edits:
      - set schema /properties/metadata:
          {type: object, properties: {labels: {type: object, additionalProperties: {type: string}}}}

  - case: schema-cel-immutable
    what: A rule makes a defaulted field immutable.
    edits:
      - set fields /finish/default: brass
      - set fields /finish/x-kubernetes-validations: [{rule: self == oldSelf, message: The finish is fixed.}]

  - case: schema-cel-int-and-double
    what: A rule multiplies an integer by a fraction.
    edits:
      - set schema /properties/spec/x-kubernetes-validations: [{rule: self.teeth * 1.5 < 300}]

  - case: schema-cel-bounded-unique
    what: A rule compares every pair in a short list of short strings.
    edits:
      - set fields /labels:
          {type: array, maxItems: 16, items: {type: string, maxLength: 63}, x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]}

  - case: schema-cel-default-breaks-rule
    what: A duration's default is shorter than its rule allows.
    edits:
      - set fields /interval:
          {type: string, maxLength: 16, default: 30s, x-kubernetes-validations: [{rule: "duration(self) >= duration('1m')"}]}

  - case: schema-cel-message-concatenation
    what: A rule's message expression adds an integer to a string.
    edits:
      - set schema /properties/spec/x-kubernetes-validations:
          [{rule: self.teeth < 500, messageExpression: "'too many teeth: ' + self.teeth"}]

  - case: schema-scale-absent-fields
    what: The scale subresource points at fields that the schema lacks.
    edits:
      - set crd /spec/versions/0/subresources/scale:
          {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}

  # Upgrades

  - case: upgrade-scope-changed
    what: The CRD becomes cluster-scoped.
    previous: []
    edits:
      - set crd /spec/scope: Cluster

  - case: upgrade-storage-moved
    what: Storage moves to a new version, and the old one stays served.
    previous: []
    edits:
      - *second-version
      - set crd /spec/versions/0/storage: false
      - set crd /spec/versions/1/storage: true

  - case: upgrade-old-version-unserved
    what: The old stored version stays in the CRD but is no longer served.
    previous: []
    edits:
      - *second-version
      - set crd /spec/versions/0/storage: false
      - set crd /spec/versions/0/served: false
      - set crd /spec/versions/1/storage: true
      - set owned /version: v2

  - case: upgrade-two-storage-versions
    what: A new storage version is added without unmarking the old.
    previous: []
    edits:
      - *second-version
      - set crd /spec/versions/1/storage: true

  - case: upgrade-group-renamed
    what: The CRD moves to a new API group.
    previous:
      - set crd /metadata/name: widgets.legacy.example
      - set crd /spec/group: legacy.example
      - set owned /name: widgets.legacy.example
    edits: []

  - case: upgrade-crd-now-required
    what: A second CRD that was owned is now required, having moved to another operator.
    previous:
      - *gears
      - *own-gears
    edits:
      - set csv /spec/customresourcedefinitions/required: [{name: gears.acme.example, version: v1, kind: Gear}]

  - case: upgrade-field-retyped
    what: An optional field changes from an integer to a string.
    previous:
      - set fields /finish: {type: integer}
    edits: []

  - case: upgrade-selector-relabelled
    what: The deployment's selector moves to the recommended label.
    previous: []
    edits:
      - set deployment /spec/selector/matchLabels: {app.kubernetes.io/name: widget-operator}
      - set deployment /spec/template/metadata/labels: {app.kubernetes.io/name: widget-operator}

  - case: upgrade-renamed-with-selector
    what: The deployment is renamed and gets a new selector.
    previous: []
    edits:
      - set deployment /name: widget-controller-manager
      - set deployment /spec/selector/matchLabels: {control-plane: controller-manager}
      - set deployment /spec/template/metadata/labels: {control-plane: controller-manager}

  - case: upgrade-second-selector-narrowed
    what: A second deployment's selector loses a label.
    previous:
      - *agent
      - set install /deployments/1/spec/selector/matchLabels/tier: node
      - set install /deployments/1/spec/template/metadata/labels/tier: node
    edits:
      - *agent
      - set install /deployments/1/spec/template/metadata/labels/tier: node

  - case: upgrade-deployment-dropped
    what: A second deployment is dropped.
    previous:
      - *agent
    edits: []

  - case: upgrade-all-namespaces-gained
    what: The operator moves from its own namespace to all namespaces only.
    previous:
      - set csv /spec/installModes/0/supported: true
      - set csv /spec/installModes/3/supported: false
    edits: []

  - case: upgrade-account-renamed
    what: The service account is renamed everywhere.
    previous: []
    edits:
      - set install /clusterPermissions/0/serviceAccountName: widget-controller
      - set pod /serviceAccountName: widget-controller

  - case: upgrade-service-made-headless
    what: The Service becomes headless.
    previous: []
    edits:
      - set service /spec/clusterIP: None

  - case: upgrade-service-back-to-cluster-ip
    what: The Service changes from NodePort to the default type.
    previous:
      - set service /spec/type: NodePort
    edits: []

  - case: upgrade-secret-type-changed
    what: A Secret changes from Opaque to basic-auth.
    previous:
      - *secret
    edits:
      - *secret
      - set manifests/secret.yaml /type: kubernetes.io/basic-auth
      - set manifests/secret.yaml /stringData: {username: widget}

  - case: upgrade-config-made-immutable
    what: A ConfigMap gets a new value and becomes immutable.
    previous:
      - *config
    edits:
      - *config
      - set manifests/config.yaml /immutable: true
      - set manifests/config.yaml /data/level: warn

  - case: upgrade-immutable-flag-dropped
    what: A ConfigMap is no longer marked immutable.
    previous:
      - *config
      - set manifests/config.yaml /immutable: true
    edits:
      - *config

  - case: upgrade-binding-role-kind
    what: A RoleBinding's Role becomes a ClusterRole of the same name.
    previous:
      - *role
      - *binding
    edits:
      - *role
      - *binding
      - set manifests/role.yaml /kind: ClusterRole
      - set manifests/binding.yaml /roleRef/kind: ClusterRole

  - case: upgrade-priority-raised
    what: A PriorityClass gets a higher value.
    previous:
      - *priority
    edits:
      - *priority
      - set manifests/priority.yaml /value: 100000

  - case: upgrade-budget-respecified
    what: A PodDisruptionBudget changes its bound and selector.
    previous:
      - *budget
    edits:
      - *budget
      - set manifests/budget.yaml /spec:
          {minAvailable: 50%, selector: {matchExpressions: [{key: app, operator: Exists}]}}

  - case: upgrade-conversion-added-wide
    what: A conversion webhook is added to an operator that supports two install modes.
    previous:
      - set csv /spec/installModes/1/supported: true
    edits:
      - set csv /spec/installModes/1/supported: true
      - *second-version
      - *conversion

  - case: upgrade-skips-only
    what: The new version skips the previous one instead of replacing it.
    previous: []
    edits:
      - remove csv /spec/replaces
      - set csv /spec/skips: [widget-operator.v1.1.0]

  - case: upgrade-depends-on-previous-api
    what: The new version depends on an API that only the previous one provides.
    previous:
      - *gears
      - *own-gears
    edits:
      - write dependencies: {dependencies: [{type: olm.gvk, value: {group: acme.example, version: v1, kind: Gear}}]}
