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

  - case: csv-certified-boolean
    what: The annotation `certified` is an unquoted false.
    edits:
      - set csv /metadata/annotations/certified: false

  - case: csv-placeholder-namespace
    what: The CSV keeps the generator's placeholder namespace.
    edits:
      - set csv /metadata/namespace: placeholder

  - case: csv-build-metadata-in-name
    what: The name and version carry build metadata after a plus sign.
    edits:
      - set csv /metadata/name: widget-operator.v1.2.0+build.7
      - set csv /spec/version: 1.2.0+build.7

  - case: csv-min-kube-prefixed
    what: The minimum Kubernetes version starts with a v and has a pre-release.
    edits:
      - set csv /spec/minKubeVersion: v1.25.0-0

  - case: csv-icon-no-mediatype
    what: The icon has data but no media type.
    edits:
      - remove csv /spec/icon/0/mediatype

  - case: csv-descriptor-no-path
    what: A spec descriptor has no path.
    edits:
      - set owned /specDescriptors: [{displayName: Teeth, description: How many teeth.}]

  - case: csv-examples-trailing-comma
    what: The examples annotation has a trailing comma in its JSON.
    edits:
      - set csv /metadata/annotations/alm-examples:
          '[{"apiVersion": "acme.example/v1", "kind": "Widget", "spec": {"teeth": 12}},]'

  - case: csv-skip-range-commas
    what: The skip range joins its bounds with a comma.
    edits:
      - set csv /metadata/annotations/olm.skipRange: ">=1.0.0, <1.2.0"

  - case: csv-install-mode-quoted
    what: An install mode's `supported` is a quoted string.
    edits:
      - set csv /spec/installModes/3/supported: "true"

  - case: csv-related-image-no-name
    what: A related image has no name.
    edits:
      - append csv /spec/relatedImages: {image: "registry.example/acme/helper:v1"}

  - case: csv-null-annotation
    what: The annotation `support` is left without a value.
    edits:
      - set csv /metadata/annotations/support: null

  - case: csv-upper-case-prerelease
    what: The name and version end in RC1.
    edits:
      - set csv /metadata/name: widget-operator.v1.2.0-RC1
      - set csv /spec/version: 1.2.0-RC1

  # Owned and required CRDs, and native APIs

  - case: apis-owned-old-version
    what: The CSV owns a version that the CRD does not have.
    edits:
      - set owned /version: v1alpha1

  - case: apis-owned-twice
    what: The same CRD and version is owned twice.
    edits:
      - append csv /spec/customresourcedefinitions/owned: {name: widgets.acme.example, version: v1, kind: Widget}

  - case: apis-owned-kind-lower
    what: The owned kind is in lower case.
    edits:
      - set owned /kind: widget

  - case: apis-required-and-owned
    what: The CSV requires the CRD that it owns.
    edits:
      - set csv /spec/customresourcedefinitions/required: [{name: widgets.acme.example, version: v1, kind: Widget}]

  - case: apis-required-builtin
    what: Deployments are listed among the required CRDs.
    edits:
      - set csv /spec/customresourcedefinitions/required: [{name: deployments.apps, version: v1, kind: Deployment}]

  - case: apis-native-core-named
    what: A native API has the group `core`.
    edits:
      - set csv /spec/nativeAPIs: [{group: core, version: v1, kind: Secret}]

  - case: apis-native-resource-claims
    what: A native API is ResourceClaim at v1.
    edits:
      - set csv /spec/nativeAPIs: [{group: resource.k8s.io, version: v1, kind: ResourceClaim}]

  - case: apis-owned-resource-no-version
    what: An owned CRD's list of resources gives only kinds.
    edits:
      - set owned /resources: [{kind: Deployment}, {kind: Service}]

  # Dependencies and properties

  - case: resolution-dependency-absent-package
    what: The bundle depends on a package that is not in the catalog.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.package, value: {packageName: cert-manager, version: ">=1.12.0"}}]}

  - case: resolution-dependency-own-api
    what: The bundle depends on the API that it provides.
    edits:
      - write dependencies: {dependencies: [{type: olm.gvk, value: {group: acme.example, version: v1, kind: Widget}}]}

  - case: resolution-dependency-own-earlier
    what: The bundle depends on an earlier version of its own package.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.package, value: {packageName: widget-operator, version: "<1.2.0"}}]}

  - case: resolution-dependencies-empty
    what: The list of dependencies is empty.
    edits:
      - write dependencies: {dependencies: []}

  - case: resolution-constraint-any
    what: A constraint takes either an absent API or the bundle's own.
    edits:
      - write dependencies:
          {dependencies: [{type: olm.constraint, value: {failureMessage: Needs a wheel, any: {constraints: [{gvk: {group: other.example, version: v1, kind: Wheel}}, {gvk: {group: acme.example, version: v1, kind: Widget}}]}}}]}

  - case: resolution-constraint-cel-own-property
    what: A CEL constraint asks for a property that the bundle itself declares.
    edits:
      - write properties: {properties: [{type: acme.tier, value: gold}]}
      - write dependencies:
          {dependencies: [{type: olm.constraint, value: {failureMessage: Must be gold, cel: {rule: 'properties.exists(p, p.type == "acme.tier" && p.value == "gold")'}}}]}

  - case: resolution-property-max-openshift
    what: The greatest OpenShift version is an unquoted number.
    edits:
      - write properties: {properties: [{type: olm.maxOpenShiftVersion, value: 4.10}]}

  - case: resolution-property-package-stale
    what: The properties give the package with an older version.
    edits:
      - write properties: {properties: [{type: olm.package, value: {packageName: widget-operator, version: 1.1.0}}]}

  - case: resolution-annotation-properties-object
    what: The CSV's annotation `olm.properties` is an object rather than a list.
    edits:
      - set csv /metadata/annotations/olm.properties: '{"type": "olm.maxOpenShiftVersion", "value": "4.18"}'

  # Admission and conversion webhooks

  - case: webhook-short-name
    what: A webhook's name has a single segment.
    edits:
      - *validating
      - set webhook /generateName: validate-widget

  - case: webhook-beta-review-only
    what: A webhook accepts only v1beta1 reviews.
    edits:
      - *validating
      - set webhook /admissionReviewVersions: [v1beta1]

  - case: webhook-relative-path
    what: A webhook's path has no leading slash.
    edits:
      - *validating
      - set webhook /webhookPath: validate-widget

  - case: webhook-timeout-minute
    what: A webhook's timeout is a minute.
    edits:
      - *validating
      - set webhook /timeoutSeconds: 60

  - case: webhook-same-name-two-types
    what: A validating and a mutating webhook share a name.
    edits:
      - *validating
      - *validating
      - set webhook /type: MutatingAdmissionWebhook

  - case: webhook-patch-operation
    what: A webhook's operations include PATCH.
    edits:
      - *validating
      - append webhook /rules/0/operations: PATCH

  - case: webhook-no-rules
    what: A webhook has no rules.
    edits:
      - *validating
      - remove webhook /rules

  - case: webhook-olm-group
    what: A webhook also watches Subscriptions.
    edits:
      - *validating
      - append webhook /rules:
          {apiGroups: [operators.coreos.com], apiVersions: [v1alpha1], operations: [DELETE], resources: [subscriptions]}
      - set webhook /failurePolicy: Ignore

  - case: webhook-own-cert-volume
    what: The pod keeps kubebuilder's certificate volume beside a webhook.
    edits:
      - *validating
      - set pod /volumes: [{name: cert, secret: {secretName: webhook-server-cert, optional: true}}]
      - set container /volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}]

  - case: webhook-conversion-more-modes
    what: A conversion webhook's operator also supports its own namespace.
    edits:
      - *second-version
      - *conversion
      - set csv /spec/installModes/0/supported: true

  - case: webhook-conversion-leftover-service
    what: The CRD keeps kustomize's conversion stanza beside a conversion webhook.
    edits:
      - *second-version
      - *conversion
      - set crd /spec/conversion:
          {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: webhook-service, namespace: system, path: /convert}}}}

  - case: webhook-conversion-crd-versions
    what: A conversion webhook's review versions are the CRD's newer versions.
    edits:
      - *second-version
      - *conversion
      - set webhook /admissionReviewVersions: [v2]

  # Owned API services

  - case: apiservice-other-deployment
    what: An API service names a deployment that is not there.
    edits:
      - *apiservice
      - set apiservice /deploymentName: widget-apiserver

  - case: apiservice-no-port
    what: An API service gives no port.
    edits:
      - *apiservice
      - remove apiservice /containerPort

  - case: apiservice-dotted-version
    what: An API service's version has a dot.
    edits:
      - *apiservice
      - set apiservice /version: v1.0

  - case: apiservice-capital-group
    what: An API service's group has a capital.
    edits:
      - *apiservice
      - set apiservice /group: Stats.acme.example

  # Permissions

  - case: permissions-no-api-groups
    what: A rule for pods leaves out its API groups.
    edits:
      - append install /clusterPermissions/0/rules: {resources: [pods], verbs: [get, list]}

  - case: permissions-unknown-verbs
    what: A rule's verbs include ones that Kubernetes does not have.
    edits:
      - set install /clusterPermissions/0/rules/0/verbs: [get, list, watch, read, LIST]

  - case: permissions-url-and-resources
    what: One rule has both resources and a non-resource URL.
    edits:
      - set install /clusterPermissions/0/rules/0/nonResourceURLs: [/healthz]

  - case: permissions-empty-rules
    what: A namespaced permission has no rules.
    edits:
      - set install /permissions: [{serviceAccountName: widget-operator, rules: []}]

  - case: permissions-account-underscore
    what: A second permission's service account has an underscore.
    edits:
      - append install /clusterPermissions:
          {serviceAccountName: widget_agent, rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}

  - case: permissions-singular-resource-key
    what: A rule spells `resources` in the singular.
    edits:
      - append install /clusterPermissions/0/rules: {apiGroups: [apps], resource: [deployments], verbs: [get]}

  - case: permissions-cluster-resource-namespaced
    what: A namespaced permission grants access to nodes.
    edits:
      - set install /permissions:
          [{serviceAccountName: widget-operator, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]}]

  # Deployments and pods

  - case: deployment-long-port-name
    what: A container port has a descriptive name of 18 characters.
    edits:
      - append container /ports: {name: health-probe-https, containerPort: 8081}

  - case: deployment-env-twice
    what: An environment variable is given twice.
    edits:
      - set container /env: [{name: LOG_LEVEL, value: info}, {name: LOG_LEVEL, value: debug}]

  - case: deployment-env-all-labels
    what: An environment variable takes all the pod's labels.
    edits:
      - set container /env: [{name: POD_LABELS, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}]

  - case: deployment-memory-limit-milli
    what: The memory limit is written with a small m.
    edits:
      - set container /resources/limits: {memory: 512m}

  - case: deployment-cpu-fraction
    what: The CPU limit is an unquoted fraction.
    edits:
      - set container /resources/limits: {cpu: 0.5}

  - case: deployment-mount-no-volume
    what: A mount's volume has been removed.
    edits:
      - set container /volumeMounts: [{name: cert, mountPath: /certs}]

  - case: deployment-mode-decimal
    what: A volume's file mode is 644 without the leading zero.
    edits:
      - *config
      - set pod /volumes: [{name: config, configMap: {name: widget-config, defaultMode: 644}}]

  - case: deployment-token-short-lived
    what: A projected token lasts five minutes.
    edits:
      - set pod /volumes:
          [{name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 300}}]}}]

  - case: deployment-probe-quoted-port
    what: A probe's port is a quoted number.
    edits:
      - set container /readinessProbe: {httpGet: {path: /readyz, port: "8081"}}

  - case: deployment-sidecar-probe
    what: A restartable init container has a probe.
    edits:
      - set pod /initContainers:
          [{name: proxy, image: "registry.example/acme/proxy:v1", restartPolicy: Always, startupProbe: {tcpSocket: {port: 8080}}}]

  - case: deployment-recreate-with-rolling
    what: The strategy is Recreate but keeps its rolling settings.
    edits:
      - set deployment /spec/strategy: {type: Recreate, rollingUpdate: {maxUnavailable: 1}}

  - case: deployment-selector-extra-label
    what: The selector has a label that the template lacks.
    edits:
      - set deployment /spec/selector/matchLabels/control-plane: controller-manager

  - case: deployment-misplaced-security-fields
    what: Container security settings sit in the pod's security context.
    edits:
      - set pod /securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

  - case: deployment-toleration-exists-value
    what: A toleration has the operator Exists and a value.
    edits:
      - set pod /tolerations:
          [{key: node-role.kubernetes.io/infra, operator: Exists, value: "true", effect: NoSchedule}]

  - case: deployment-anti-affinity-no-weight
    what: A preferred anti-affinity has the weight zero.
    edits:
      - set pod /affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution:
          [{weight: 0, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: widget-operator}}}}]

  - case: deployment-restart-on-failure
    what: The pod restarts only on failure.
    edits:
      - set pod /restartPolicy: OnFailure

  - case: deployment-zero-replicas
    what: The deployment has no replicas.
    edits:
      - set deployment /spec/replicas: 0

  - case: deployment-protocol-lower
    what: A port's protocol is in lower case.
    edits:
      - set container /ports/0/protocol: tcp

  - case: deployment-slow-readiness
    what: The pod must be ready for as long as the default progress deadline.
    edits:
      - set deployment /spec/minReadySeconds: 600

  # Shipped objects

  - case: object-service-unnamed-port
    what: A Service's second port has no name.
    edits:
      - append service /spec/ports: {port: 8080}

  - case: object-service-headless-no-ports
    what: A headless Service has no ports.
    edits:
      - set service /spec/clusterIP: None
      - remove service /spec/ports

  - case: object-service-match-labels
    what: A Service's selector is written like a deployment's.
    edits:
      - set service /spec/selector: {matchLabels: {app: widget-operator}}

  - case: object-secret-plain-data
    what: A Secret's `data` holds plain text.
    edits:
      - *secret
      - set manifests/secret.yaml /data: {username: widget-admin}

  - case: object-secret-pull-placeholder
    what: A pull Secret holds a placeholder instead of JSON.
    edits:
      - write manifests/secret.yaml:
          {apiVersion: v1, kind: Secret, metadata: {name: widget-pull}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: REPLACE_ME}}

  - case: object-config-yes
    what: A ConfigMap's value is an unquoted yes.
    edits:
      - *config
      - set manifests/config.yaml /data/leaderElect: yes

  - case: object-config-exported
    what: A ConfigMap exported from a cluster keeps its resource version and UID.
    edits:
      - *config
      - set manifests/config.yaml /metadata/resourceVersion: "48213"
      - set manifests/config.yaml /metadata/uid: 6f1c2f0e-7a53-4c0b-9d55-2f3a1b8c9e10

  - case: object-account-only-shipped
    what: The pod runs as a shipped service account that has no permissions.
    edits:
      - *account
      - set pod /serviceAccountName: widget-helper

  - case: object-binding-absent-role
    what: A RoleBinding refers to a Role that is not shipped.
    edits:
      - *binding

  - case: object-role-beta
    what: A ClusterRole for metrics is still at v1beta1.
    edits:
      - write manifests/role.yaml:
          {apiVersion: rbac.authorization.k8s.io/v1beta1, kind: ClusterRole, metadata: {name: widget-metrics-reader}, rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}

  - case: object-policy-bare-address
    what: A NetworkPolicy's block is an address without a prefix length.
    edits:
      - *policy
      - set manifests/policy.yaml /spec/egress: [{to: [{ipBlock: {cidr: 192.0.2.10}}]}]

  - case: object-budget-both-bounds
    what: A PodDisruptionBudget has both bounds.
    edits:
      - *budget
      - set manifests/budget.yaml /spec/minAvailable: 1

  - case: object-priority-system-value
    what: A PriorityClass copies the value of the system's critical class.
    edits:
      - *priority
      - set manifests/priority.yaml /value: 2000000000

  # CRD schemas

  - case: schema-default-outside-enum
    what: A default differs from its enum in case.
    edits:
      - set fields /finish/default: Brass

  - case: schema-default-nested
    what: An object defaults to empty, and its optional field has a default.
    edits:
      - set fields /tuning: {type: object, default: {}, properties: {speed: {type: integer, default: 3}}}

  - case: schema-unique-items
    what: A list asks for unique items.
    edits:
      - set fields /tags: {type: array, uniqueItems: true, items: {type: string}}

  - case: schema-unknown-format
    what: A string has a format that Kubernetes does not know.
    edits:
      - set fields /window: {type: string, format: cron}

  - case: schema-map-key-optional
    what: A list's map key is neither required nor defaulted.
    edits:
      - set fields /ports:
          {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, properties: {name: {type: string}}}}

  - case: schema-enum-on-off
    what: An enum of strings has unquoted on and off, with a quoted default.
    edits:
      - set fields /oiling: {type: string, enum: [on, off], default: "off"}

  - case: schema-one-of-required
    what: The spec requires exactly one of two fields.
    edits:
      - set fields /alloy: {type: string}
      - set schema /properties/spec/oneOf: [{required: [finish]}, {required: [alloy]}]

  - case: schema-cel-wrong-level
    what: A rule on the spec is written as if it were at the root.
    edits:
      - set schema /properties/spec/x-kubernetes-validations: [{rule: self.spec.teeth <= 200}]

  - case: schema-cel-unbounded-unique
    what: A rule compares every pair in an unbounded list.
    edits:
      - set fields /tags:
          {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]}

  - case: schema-cel-escaped-name
    what: A rule reaches a field with a hyphen by its escaped name.
    edits:
      - set fields /max-teeth: {type: integer}
      - set schema /properties/spec/x-kubernetes-validations:
          [{rule: "!has(self.max__dash__teeth) || self.teeth <= self.max__dash__teeth"}]

  - case: schema-cel-transition-in-list
    what: A transition rule sits on the items of a plain list.
    edits:
      - set fields /axles:
          {type: array, maxItems: 8, items: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}

  - case: schema-column-no-dot
    what: A printer column's path has no leading dot.
    edits:
      - set crd /spec/versions/0/additionalPrinterColumns: [{name: Teeth, type: integer, jsonPath: spec.teeth}]

  # Upgrades

  - case: upgrade-stored-version-dropped
    what: The stored version v1alpha1 is replaced outright by v1.
    previous:
      - set crd /spec/versions/0/name: v1alpha1
      - set owned /version: v1alpha1
    edits: []

  - case: upgrade-unstored-version-dropped
    what: A served version that was never stored is dropped.
    previous:
      - *second-version
    edits: []

  - case: upgrade-kind-renamed
    what: The CRD's kind changes its capitals.
    previous:
      - set crd /spec/names/kind: WIDGET
      - set owned /kind: WIDGET
    edits: []

  - case: upgrade-unserved-still-owned
    what: The old version is no longer served, yet the CSV still owns it.
    previous: []
    edits:
      - *second-version
      - set crd /spec/versions/0/storage: false
      - set crd /spec/versions/0/served: false
      - set crd /spec/versions/1/storage: true

  - case: upgrade-plural-renamed
    what: The CRD's plural is corrected, and its kind stays.
    previous:
      - set crd /metadata/name: widgetes.acme.example
      - set crd /spec/names/plural: widgetes
      - set owned /name: widgetes.acme.example
    edits: []

  - case: upgrade-crd-dropped
    what: A second CRD is no longer shipped or owned.
    previous:
      - *gears
      - *own-gears
    edits: []

  - case: upgrade-short-name-shared
    what: A new CRD takes the short name that the first already has.
    previous:
      - set crd /spec/names/shortNames: [wg]
    edits:
      - set crd /spec/names/shortNames: [wg]
      - *gears
      - *own-gears
      - set manifests/gears.yaml /spec/names/shortNames: [wg]

  - case: upgrade-new-required-field
    what: The spec gains a required field with a default.
    previous: []
    edits:
      - set fields /bore: {type: integer, default: 5}
      - append schema /properties/spec/required: bore

  - case: upgrade-selector-has-version
    what: The deployment's selector holds the version.
    previous:
      - set deployment /spec/selector/matchLabels/version: 1.1.0
      - set deployment /spec/template/metadata/labels/version: 1.1.0
    edits:
      - set deployment /spec/selector/matchLabels/version: 1.2.0
      - set deployment /spec/template/metadata/labels/version: 1.2.0

  - case: upgrade-template-label-added
    what: The pod gains a label that the selector does not use.
    previous: []
    edits:
      - set deployment /spec/template/metadata/labels/tier: control

  - case: upgrade-strategy-recreate
    what: The deployment's strategy becomes Recreate.
    previous: []
    edits:
      - set deployment /spec/strategy: {type: Recreate}

  - case: upgrade-all-namespaces-dropped
    what: The operator now supports only its own namespace.
    previous: []
    edits:
      - set csv /spec/installModes/0/supported: true
      - set csv /spec/installModes/3/supported: false

  - case: upgrade-modes-widened
    what: The operator gains two install modes.
    previous: []
    edits:
      - set csv /spec/installModes/0/supported: true
      - set csv /spec/installModes/1/supported: true

  - case: upgrade-account-half-renamed
    what: The service account is renamed in the permissions but not in the pod.
    previous: []
    edits:
      - set install /clusterPermissions/0/serviceAccountName: widget-controller

  - case: upgrade-service-no-longer-headless
    what: The Service stops being headless.
    previous:
      - set service /spec/clusterIP: None
    edits: []

  - case: upgrade-service-renamed
    what: The Service is renamed and made headless.
    previous: []
    edits:
      - set service /metadata/name: widget-metrics-headless
      - set service /spec/clusterIP: None

  - case: upgrade-immutable-config-changed
    what: An immutable ConfigMap gets a new value.
    previous:
      - *config
      - set manifests/config.yaml /immutable: true
    edits:
      - *config
      - set manifests/config.yaml /immutable: true
      - set manifests/config.yaml /data/level: warn

  - case: upgrade-immutable-secret-relabelled
    what: An immutable Secret gains a label.
    previous:
      - *secret
      - set manifests/secret.yaml /immutable: true
    edits:
      - *secret
      - set manifests/secret.yaml /immutable: true
      - set manifests/secret.yaml /metadata/labels: {app: widget-operator}

  - case: upgrade-binding-new-role
    what: A RoleBinding follows its Role to a new name.
    previous:
      - *role
      - *binding
    edits:
      - *role
      - *binding
      - set manifests/role.yaml /metadata/name: widget-viewer
      - set manifests/binding.yaml /roleRef/name: widget-viewer

  - case: upgrade-binding-new-subject
    what: A RoleBinding gets another subject.
    previous:
      - *role
      - *binding
    edits:
      - *role
      - *binding
      - *account
      - set manifests/binding.yaml /subjects/0/name: widget-helper

  - case: upgrade-priority-preemption
    what: A PriorityClass stops preempting.
    previous:
      - *priority
    edits:
      - *priority
      - set manifests/priority.yaml /preemptionPolicy: Never

  - case: upgrade-webhook-changes-type
    what: A validating webhook becomes a mutating one under the same name.
    previous:
      - *validating
    edits:
      - *validating
      - set webhook /type: MutatingAdmissionWebhook

  - case: upgrade-skip-range-only
    what: The new version has a skip range instead of `replaces`.
    previous: []
    edits:
      - remove csv /spec/replaces
      - set csv /metadata/annotations/olm.skipRange: ">=1.0.0 <1.2.0"

  - case: upgrade-min-kube-raised
    what: The minimum Kubernetes version is raised to 1.35.
    previous: []
    edits:
      - set csv /spec/minKubeVersion: 1.35.0
