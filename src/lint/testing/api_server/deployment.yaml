replicas: 1
minReadySeconds: 5
progressDeadlineSeconds: 600
strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 25%}}
selector: {matchLabels: {app: widget}}
template:
  metadata: {labels: {app: widget}, annotations: {note: a}}
  spec:
    serviceAccountName: widget-operator
    restartPolicy: Always
    dnsPolicy: ClusterFirst
    terminationGracePeriodSeconds: 10
    imagePullSecrets: [{name: pull}]
    nodeSelector: {kubernetes.io/os: linux}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
    tolerations: [{key: busy, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 60}]
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: widget}}}}
    volumes:
      - {name: cache, emptyDir: {sizeLimit: 1Gi}}
      - {name: keys, secret: {secretName: keys, defaultMode: 420, items: [{key: a, path: a}]}}
      - {name: settings, configMap: {name: settings}}
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: node, hostPath: {path: /var/run, type: Directory}}
      - {name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600}}]}}
    initContainers: [{name: prepare, image: registry.example/prepare}]
    containers:
      - name: manager
        image: registry.example/manager
        imagePullPolicy: Always
        args: [--verbose]
        terminationMessagePolicy: File
        ports: [{name: metrics, containerPort: 8443, protocol: TCP}]
        env:
          - {name: LEVEL, value: a}
          - {name: NAMESPACE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}}
          - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: a}}}
          - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
        envFrom: [{configMapRef: {name: settings}}]
        resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
        volumeMounts: [{name: cache, mountPath: /cache, subPath: a}, {name: keys, mountPath: /keys, readOnly: true}]
        livenessProbe: {httpGet: {path: /health, port: 8081, scheme: HTTP}, periodSeconds: 20, successThreshold: 1}
        readinessProbe: {tcpSocket: {port: metrics}, initialDelaySeconds: 5}
        lifecycle: {preStop: {exec: {command: [stop]}}}
        securityContext: {allowPrivilegeEscalation: false, privileged: false, capabilities: {drop: [ALL]}}
