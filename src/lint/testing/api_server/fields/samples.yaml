# Valid objects, and valid optional parts of them. `samples.rs` says what each key means.

untouched:
  # They say what an object is, and have rules of their own.
  [ClusterRole.apiVersion, ClusterRole.kind, ClusterRoleBinding.apiVersion, ClusterRoleBinding.kind,
   ConfigMap.apiVersion, ConfigMap.kind, Crd.apiVersion, Crd.kind, NetworkPolicy.apiVersion, NetworkPolicy.kind,
   PodDisruptionBudget.apiVersion, PodDisruptionBudget.kind, PriorityClass.apiVersion, PriorityClass.kind,
   Role.apiVersion, Role.kind, RoleBinding.apiVersion, RoleBinding.kind, Secret.apiVersion, Secret.kind,
   Service.apiVersion, Service.kind, ServiceAccount.apiVersion, ServiceAccount.kind,
  # The cluster or OLM overwrites them, so only operator-sdk judges them.
   '*.status', ObjectMeta.namespace, ObjectMeta.managedFields, ObjectMeta.generation,
  # OLM's schema for a CSV drops it.
   PersistentVolumeClaimTemplate.metadata,
  # A dry run does not judge it.
   ObjectMeta.resourceVersion,
  # Only OLM reads them.
   ApiServiceDescription.kind, CsvSpec.version, CsvSpec.release, Descriptor.value,
  # Schemas have trials of their own, and so do the parts of a strategy, below.
   Validation.openAPIV3Schema, CsvSpec.install, InstallSpec.deployments]

strings:
  ['', a, A, Not Valid, ' a', a-, a.b, a.b.c, a_b, a/b, a/b/c, /a, a/../b, .., ., ..a, '*', '*/*', a/*, '0', '-1', '80',
   10%, 101%, 0%, None, Never, Always, TCP, 192.0.2.1, 127.0.0.1, 010.0.0.1, 'fd00::1', 10.0.0.0/8, 10.0.0.1/33,
   'a:1', a=b, 'a%b', é, cpu, v1, '{}', 'https://a.example', acme.example/a, kubernetes.io/a, system-a]

keys:
  [a, A, a b, a/b, a/b/c, '', ., ..a, a.b, cpu, memory, storage, ephemeral-storage, hugepages-2Mi, hugepages-x, pods,
   acme.example/gpu, requests.acme.example/gpu, kubernetes.io/a, app, tls.crt, username, .dockercfg,
   controller.kubernetes.io/pod-deletion-cost, seccomp.security.alpha.kubernetes.io/pod,
   container.apparmor.security.beta.kubernetes.io/manager, service.kubernetes.io/topology-mode,
   service.beta.kubernetes.io/load-balancer-source-ranges]

numbers: [-1, 0, 1, 2, 30, 31, 100, 101, 255, 256, 511, 512, 599, 600, 8443, 30080, 65535, 65536, 86401, 1000000001,
          2147483647, 2147483648, 4294967297]

quantities: [0, 1, 2, -1, '0.5', 1m, 1000m, 1500m, 1k, '1024', 1Ki, 1024Ki, 2Mi, 3Mi, 64Mi, 1Gi, 100G, 1e3, 1GB]

kinds:
  - type: InstallDeployment
    csv: /spec/install/spec/deployments/0
    weight: 44
    replaceable: true
    base:
      name: widget-operator
      spec:
        selector: {matchLabels: {app: widget}}
        template:
          metadata: {labels: {app: widget, tier: control}}
          spec:
            containers: [{name: manager, image: a.example/a}, {name: proxy, image: a.example/b}]
            initContainers: [{name: sidecar, image: a.example/c, restartPolicy: Always}, {name: init, image: a.example/d}]
            volumes: [{name: cache}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
            resourceClaims: [{name: gpu, resourceClaimName: gpu}]
    groups:
      - at: [/spec]
        parts:
          - {replicas: 2, minReadySeconds: 5, progressDeadlineSeconds: 60, revisionHistoryLimit: 3}
          - {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 25%}}}
          - {strategy: {type: Recreate}}
          - {selector: {matchExpressions: [{key: tier, operator: In, values: [control]}, {key: old, operator: DoesNotExist}]}}
      - at: ['']
        parts:
          - {label: {app: widget}}
      - at: [/spec/template]
        parts:
          - metadata: {annotations: {note: a, controller.kubernetes.io/pod-deletion-cost: '10'}, finalizers: [acme.example/a]}
          - metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}}
          - metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/manager: localhost/a.json}}
          - metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/manager: runtime/default}}
      - at: [/spec/template/spec]
        parts:
          - {restartPolicy: Always, terminationGracePeriodSeconds: 10, serviceAccountName: widget-operator}
          - {imagePullSecrets: [{name: pull}], nodeSelector: {kubernetes.io/os: linux}}
          - {hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}
          - {hostPID: true, hostIPC: true}
          - {shareProcessNamespace: true}
          - {hostUsers: false}
          - {hostname: a, subdomain: b, setHostnameAsFQDN: true, hostAliases: [{ip: 192.0.2.1, hostnames: [a.example]}]}
          - {dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1, 'fd00::1', 192.0.2.2], searches: [a.example, _b.example.], options: [{name: ndots, value: '2'}]}}
          - {os: {name: linux}}
          - {os: {name: windows}}
          - {os: {name: windows}, hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}}
          - {nodeName: worker}
          - {schedulingGates: [{name: acme.example/ready}], readinessGates: [{conditionType: acme.example/ready}]}
          - {priorityClassName: system-cluster-critical, priority: 2000000000, preemptionPolicy: PreemptLowerPriority}
          - {resources: {requests: {cpu: 500m, memory: 128Mi}, limits: {cpu: 1, memory: 256Mi}}}
          - {resources: {limits: {memory: 128Mi, hugepages-2Mi: 4Mi}}}
          - {resourceClaims: [{name: nic, resourceClaimTemplateName: nic}]}
          - {tolerations: [{key: busy, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 60}, {operator: Exists}]}
          - securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 0, fsGroup: 1000, fsGroupChangePolicy: Always}
          - securityContext: {supplementalGroups: [1, 2], supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive, seLinuxOptions: {level: s0}}
          - securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Localhost, localhostProfile: a}}
          - securityContext: {sysctls: [{name: net.core.somaxconn, value: '1'}, {name: kernel/shm_rmid_forced, value: '1'}]}
          - topologySpreadConstraints:
              - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeTaintsPolicy: Honor,
                 labelSelector: {matchLabels: {app: widget}}, matchLabelKeys: [pod-template-hash]}
              - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
          - affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: arch, operator: In, values: [amd64]}, {key: cores, operator: Gt, values: ['2']}]
                      matchFields: [{key: metadata.name, operator: NotIn, values: [worker]}]
          - affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 1, preference: {matchExpressions: [{key: fast, operator: NotIn, values: [a]}]}}
          - affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: zone, labelSelector: {matchLabels: {app: gear}}, namespaces: [a], matchLabelKeys: [tier], mismatchLabelKeys: [team]}
          - affinity:
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    podAffinityTerm: {topologyKey: zone, namespaceSelector: {}, labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}
          - volumes: [{name: a, emptyDir: {medium: Memory, sizeLimit: 1Gi}}, {name: b, hostPath: {path: /a, type: Directory}}]
          - volumes: [{name: c, configMap: {name: a, defaultMode: 420, items: [{key: a, path: a/b, mode: 256}]}}]
          - volumes: [{name: d, secret: {secretName: a, optional: true, items: [{key: a, path: a}]}}]
          - volumes:
              - name: e
                downwardAPI:
                  items:
                    - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                    - {path: cpu, resourceFieldRef: {containerName: manager, resource: limits.cpu, divisor: 1m}}
          - volumes:
              - name: f
                projected:
                  defaultMode: 420
                  sources:
                    - serviceAccountToken: {path: token, audience: a, expirationSeconds: 3600}
                    - configMap: {name: a, items: [{key: a, path: a}]}
                    - secret: {name: a, items: [{key: a, path: b}]}
                    - downwardAPI: {items: [{path: name, fieldRef: {apiVersion: v1, fieldPath: metadata.name}}]}
          - volumes:
              - name: g
                projected:
                  sources:
                    - clusterTrustBundle: {signerName: acme.example/a, labelSelector: {}, path: a}
                    - podCertificate: {signerName: acme.example/a, keyType: ED25519, credentialBundlePath: b}
          - volumes:
              - name: h
                ephemeral:
                  volumeClaimTemplate:
                    spec: {accessModes: [ReadWriteOnce], storageClassName: a, volumeMode: Block, resources: {requests: {storage: 1Gi}}}
          - volumes:
              - name: i
                ephemeral:
                  volumeClaimTemplate:
                    spec:
                      accessModes: [ReadWriteOncePod]
                      resources: {requests: {storage: 1Gi}}
                      selector: {matchLabels: {a: b}}
                      dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
                      dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
          - volumes: [{name: j, csi: {driver: a.example, nodePublishSecretRef: {name: a}}}, {name: k, image: {reference: a.example/a}}]
          - volumes: [{name: l, nfs: {server: a, path: /a}}, {name: m, gitRepo: {repository: a, directory: b}}]
          - volumes:
              - name: o
                iscsi: {targetPortal: a, iqn: 'iqn.2024-05.example.a:b', lun: 1, chapAuthSession: true, secretRef: {name: a}, initiatorName: eui.0123456789abcdef}
          - volumes: [{name: p, fc: {targetWWNs: [a], lun: 0}}, {name: q, fc: {wwids: [a]}}, {name: r, flexVolume: {driver: a, options: {a: b}}}]
          - volumes: [{name: s, awsElasticBlockStore: {volumeID: a, partition: 1}}, {name: t, gcePersistentDisk: {pdName: a}}]
          - volumes:
              - {name: u, azureDisk: {diskName: a, diskURI: /subscriptions/a, kind: Managed}}
              - {name: v, azureDisk: {diskName: a, diskURI: 'https://a.example'}}
              - {name: w, azureFile: {secretName: a, shareName: b}}
          - volumes: [{name: x, cephfs: {monitors: [a]}}, {name: z, rbd: {monitors: [a], image: b}}, {name: aa, cinder: {volumeID: a, secretRef: {name: a}}}]
          - volumes: [{name: ab, flocker: {datasetName: a}}, {name: ac, glusterfs: {endpoints: a, path: b}}, {name: ad, quobyte: {registry: 'a:1,b:2', volume: c}}]
          - volumes: [{name: ae, photonPersistentDisk: {pdID: a}}, {name: af, portworxVolume: {volumeID: a}}, {name: ag, vsphereVolume: {volumePath: a}}]
          - volumes: [{name: ah, scaleIO: {gateway: a, system: b, volumeName: c, secretRef: {name: a}}}, {name: ai, storageos: {volumeName: a, secretRef: {name: a}}}]
      - at: [/spec/template/spec/containers/0, /spec/template/spec/containers/0, /spec/template/spec/containers/1,
             /spec/template/spec/initContainers/0, /spec/template/spec/initContainers/1]
        parts:
          - {imagePullPolicy: Always, terminationMessagePolicy: File, command: [a], args: [b], workingDir: /a}
          - {ports: [{name: metrics, containerPort: 8443}, {name: dns, containerPort: 53, protocol: UDP}]}
          - {ports: [{containerPort: 8080, hostPort: 8080, hostIP: 192.0.2.1}]}
          - env: [{name: A, value: b}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
          - env: [{name: C, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}, {name: D, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
          - env: [{name: E, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}]
          - env: [{name: F, valueFrom: {secretKeyRef: {name: a, key: b}}}, {name: G, valueFrom: {configMapKeyRef: {name: a, key: b}}}]
          - envFrom: [{prefix: A_, configMapRef: {name: a}}, {secretRef: {name: a}}]
          - resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 128Mi}}
          - resources: {requests: {acme.example/gpu: 1}, limits: {acme.example/gpu: 1, ephemeral-storage: 1Gi}}
          - resources: {limits: {memory: 64Mi, hugepages-2Mi: 4Mi}}
          - resources: {claims: [{name: gpu, request: a}]}
          - resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
          - {restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}
          - livenessProbe: {httpGet: {path: /a, port: 8081, scheme: HTTPS, httpHeaders: [{name: X-A, value: b}]}, periodSeconds: 5}
          - readinessProbe: {tcpSocket: {port: metrics}, successThreshold: 2}
          - startupProbe: {grpc: {port: 9000}, failureThreshold: 30, terminationGracePeriodSeconds: 5}
          - livenessProbe: {exec: {command: [a]}}
          - lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 10}}}
          - lifecycle: {preStop: {httpGet: {port: 80}}, stopSignal: SIGTERM}
          - volumeMounts: [{name: cache, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: Enabled}]
          - volumeMounts: [{name: cache, mountPath: /b, subPathExpr: $(A), mountPropagation: HostToContainer}]
          - {volumeMounts: [{name: cache, mountPath: /c, mountPropagation: Bidirectional}], securityContext: {privileged: true}}
          - volumeDevices: [{name: disk, devicePath: /dev/a}]
          - securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_ADMIN]}, procMount: Default, runAsUser: 1}
          - securityContext: {seccompProfile: {type: Localhost, localhostProfile: a.json}, appArmorProfile: {type: RuntimeDefault}}
          - securityContext: {windowsOptions: {gmsaCredentialSpecName: a, gmsaCredentialSpec: b, runAsUserName: 'a.example\b'}}

  - type: Service
    file: manifests/extra.yaml
    weight: 12
    replaceable: true
    base: {apiVersion: v1, kind: Service, metadata: {name: sample}, spec: {ports: [{name: web, port: 80}]}}
    groups:
      - at: ['']
        parts: &metadata
          - metadata: {labels: {app: widget}, annotations: {note: a}, finalizers: [acme.example/a], generateName: sample-}
          - metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: b}]}
      - at: [/spec]
        parts:
          - {selector: {app: widget}, ports: [{name: dns, port: 53, protocol: UDP, targetPort: dns, appProtocol: a.example/b}]}
          - {clusterIP: None, selector: {app: widget}}
          - {clusterIP: None, clusterIPs: [None]}
          - {type: NodePort, externalTrafficPolicy: Local, ports: [{name: tls, port: 443, targetPort: 8443, nodePort: 30443}]}
          - {type: NodePort}
          - {type: LoadBalancer, loadBalancerClass: a.example/b, allocateLoadBalancerNodePorts: false, loadBalancerSourceRanges: [10.0.0.0/8]}
          - {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30500}
          - {type: LoadBalancer}
          - {type: ExternalName, externalName: a.example}
          - {externalIPs: [192.0.2.1], externalTrafficPolicy: Cluster}
          - {ipFamilies: [IPv4], ipFamilyPolicy: PreferDualStack}
          - {sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}}
          - {internalTrafficPolicy: Local, trafficDistribution: PreferClose}

  - type: Secret
    file: manifests/extra.yaml
    weight: 3
    replaceable: true
    base: {apiVersion: v1, kind: Secret, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - at: ['']
        parts:
          - {type: Opaque, data: {a: YQ==}, stringData: {b: c}}
          - {immutable: true, stringData: {a: a}}
          - {type: kubernetes.io/tls, data: {tls.crt: ''}, stringData: {tls.key: a}}
          - {type: kubernetes.io/basic-auth, stringData: {password: a}}
          - {type: kubernetes.io/ssh-auth, data: {ssh-privatekey: YQ==}}
          - {type: kubernetes.io/dockercfg, data: {.dockercfg: e30=}}
          - {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {}}'}}
          - {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: a}}}

  - type: ConfigMap
    file: manifests/extra.yaml
    weight: 2
    replaceable: true
    base: {apiVersion: v1, kind: ConfigMap, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - {at: [''], parts: [{data: {a: a, b.yaml: c}}, {binaryData: {A: YQ==}}, {immutable: true}]}

  - type: ServiceAccount
    file: manifests/extra.yaml
    weight: 1
    replaceable: true
    base: {apiVersion: v1, kind: ServiceAccount, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - {at: [''], parts: [{imagePullSecrets: [{name: a}], secrets: [{name: a}]}]}

  - type: NetworkPolicy
    file: manifests/extra.yaml
    weight: 5
    replaceable: true
    base: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: sample}, spec: {podSelector: {}}}
    groups:
      - {at: [''], parts: *metadata}
      - at: [/spec]
        parts:
          - {podSelector: {matchLabels: {app: widget}}, policyTypes: [Ingress, Egress]}
          - ingress: [{from: [{podSelector: {}, namespaceSelector: {matchLabels: {a: b}}}], ports: [{port: metrics, protocol: TCP}]}]
          - egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 100, endPort: 255}]}]
          - egress: [{to: [{ipBlock: {cidr: '::/0', except: ['fd00::/8']}}]}]

  - type: PodDisruptionBudget
    file: manifests/extra.yaml
    weight: 2
    replaceable: true
    base: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: sample}, spec: {}}
    groups:
      - {at: [''], parts: *metadata}
      - at: [/spec]
        parts:
          - {minAvailable: 1, selector: {matchExpressions: [{key: app, operator: In, values: [widget]}]}}
          - {maxUnavailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow}

  - type: PriorityClass
    file: manifests/extra.yaml
    weight: 1
    replaceable: true
    base: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - {at: [''], parts: [{value: 1000, description: a}, {preemptionPolicy: Never}]}

  - type: Role
    file: manifests/extra.yaml
    weight: 1
    replaceable: true
    base: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - {at: [''], parts: [&rule {rules: [{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get]}]}]}

  - type: ClusterRole
    file: manifests/extra.yaml
    weight: 2
    replaceable: true
    base: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: sample}}
    groups:
      - {at: [''], parts: *metadata}
      - at: ['']
        parts:
          - *rule
          - {rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}
          - {aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}

  - type: RoleBinding
    file: manifests/extra.yaml
    weight: 2
    replaceable: true
    base: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: sample}, roleRef: {kind: Role, name: a}}
    groups:
      - {at: [''], parts: *metadata}
      - at: ['']
        parts: &subjects
          - {subjects: [{kind: ServiceAccount, name: a, namespace: b}]}
          - {subjects: [{kind: User, name: A B}, {kind: Group, apiGroup: rbac.authorization.k8s.io, name: 'a:b'}]}
          - {roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}

  - type: ClusterRoleBinding
    file: manifests/extra.yaml
    weight: 2
    replaceable: true
    base: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: sample}, roleRef: {kind: ClusterRole, name: a}}
    groups:
      - {at: [''], parts: *metadata}
      - {at: [''], parts: *subjects}

  - type: InstallSpec
    csv: /spec/install/spec
    weight: 2
    base: {deployments: []}
    groups:
      - at: ['']
        parts:
          - permissions: [{serviceAccountName: a, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}]
          - clusterPermissions: [{serviceAccountName: a, rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}]

  - type: CsvSpec
    csv: /spec
    weight: 12
    base:
      displayName: Widgets
      version: 1.2.0
      install:
        strategy: deployment
        spec:
          deployments:
            - name: widget-operator
              spec:
                selector: {matchLabels: {app: widget}}
                template: {metadata: {labels: {app: widget}}, spec: {containers: [{name: manager, image: a.example/a}]}}
    groups:
      - at: ['']
        parts:
          - {icon: [{base64data: YQ==, mediatype: image/png}], links: [{name: a, url: b}], provider: {name: a}}
          - {maintainers: [{name: a, email: b}], keywords: [a], cleanup: {enabled: false}, selector: {matchLabels: {a: b}}}
          - {installModes: [{type: AllNamespaces, supported: true}], relatedImages: [{name: a, image: b}]}
          - {nativeAPIs: [{group: apps, version: v1, kind: Deployment}]}
          - customresourcedefinitions:
              owned:
                - {name: widgets.acme.example, version: v1, kind: Widget, resources: [{kind: Pod, version: v1, name: a}],
                   specDescriptors: [{path: teeth, x-descriptors: [a]}]}
          - webhookdefinitions:
              - type: ValidatingAdmissionWebhook
                generateName: check.acme.example
                deploymentName: widget-operator
                sideEffects: None
                admissionReviewVersions: [v1, v1beta1]
                containerPort: 443
                targetPort: 9443
                webhookPath: /check/widgets
                failurePolicy: Fail
                rules: [{apiGroups: [acme.example], apiVersions: [v1], resources: [widgets, widgets/status], operations: [CREATE, UPDATE], scope: '*'}]
          - webhookdefinitions:
              - type: MutatingAdmissionWebhook
                generateName: fill.acme.example
                deploymentName: widget-operator
                sideEffects: NoneOnDryRun
                admissionReviewVersions: [v1]
                containerPort: 8443
                timeoutSeconds: 30
                matchPolicy: Exact
                reinvocationPolicy: IfNeeded
                objectSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}
                rules: [{apiGroups: [''], apiVersions: ['*'], resources: ['*', pods/*, '*/scale'], operations: ['*']}]
          - apiservicedefinitions:
              owned: [{name: gears, group: gears.acme.example, version: v1, kind: Gear, deploymentName: widget-operator, containerPort: 5443}]

  - type: Crd
    file: manifests/acme.example_widgets.yaml
    weight: 9
    base:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.acme.example}
      spec:
        group: acme.example
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema: &schema
              openAPIV3Schema:
                type: object
                properties: {spec: {type: object, properties: {teeth: {type: integer}, finish: {type: string}}}}
    groups:
      - {at: [''], parts: [metadata: {labels: {app: widget}, annotations: {note: a}, finalizers: [a]}]}
      - at: [/spec]
        parts:
          - names: {singular: widget, listKind: WidgetList, shortNames: [wd], categories: [all]}
          - versions: [{name: v1beta1, served: true, storage: false, deprecated: true, deprecationWarning: a, schema: *schema}]
          - conversion: {strategy: None}
          - conversion:
              strategy: Webhook
              webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b, path: /c, port: 443}}}
          - conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1beta1], clientConfig: {url: 'https://a.example/b'}}}
      - at: [/spec/versions/0]
        parts:
          - additionalPrinterColumns: [{name: Teeth, type: integer, format: int32, jsonPath: .spec.teeth, priority: 1}]
          - selectableFields: [{jsonPath: .spec.finish}]
          - subresources: {status: {}, scale: {specReplicasPath: .spec.teeth, statusReplicasPath: .status.teeth, labelSelectorPath: .status.selector}}
