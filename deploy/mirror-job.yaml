# Mirrors the sources below in four shards. Set the image, the sources and `--to`, then:
#   kubectl create secret generic olm-bundle-mirror --from-file=auth.json
#   kubectl apply -f mirror-job.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: olm-bundle-mirror
data:
  sources.txt: |
    registry.example/acme/widget-bundle:v1.2.0
    # A catalog is a source too. Its filter, such as `--package`, goes among the arguments.
---
apiVersion: batch/v1
kind: Job
metadata:
  name: olm-bundle-mirror
spec:
  completionMode: Indexed
  # Keep this equal to the number after the slash in `--shard`.
  completions: 4
  parallelism: 4
  # A shard that runs again copies only what is still missing.
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mirror
          image: registry.example/tools/olm-bundle:0.1.1
          args:
            - mirror
            - /sources/sources.txt
            - --to=mirror.example/operators
            - --shard=$(SHARD)/4
            - --authfile=/credentials/auth.json
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: 500m, memory: 128Mi, ephemeral-storage: 4Gi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sources, mountPath: /sources, readOnly: true}
            - {name: credentials, mountPath: /credentials, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: sources
          configMap: {name: olm-bundle-mirror}
        - name: credentials
          secret: {secretName: olm-bundle-mirror}
        # Each shard keeps a catalog's layers and files here while it runs.
        - name: scratch
          emptyDir: {}
