# A Job for each worker, with its token in a Secret of the same name.
kubernetes:
  workers: 10
  arrival: 10m
  requires: image
  settings:
    image: ""
    node_arch: ""
    memory: 2Gi
    service_account: default
    program: heisen-worker
    kubectl_options: ""
    worker_options: ""
  arches:
    x86-64: {node_arch: amd64}
    x86: {node_arch: "386"}
    arm: {node_arch: arm}
    arm64: {node_arch: arm64}
  start: |
    set -e
    quote() { for word; do printf "'%s', " "$(printf %s "$word" | sed "s/'/''/g")"; done | sed 's/, $//'; }
    kubectl $POOL_KUBECTL_OPTIONS create secret generic "$HEISEN_WORKER" --from-file=token="$HEISEN_TOKEN_FILE" \
      ${HEISEN_CA_FILE:+--from-file=ca.pem="$HEISEN_CA_FILE"}
    kubectl $POOL_KUBECTL_OPTIONS create -f - <<END
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: $HEISEN_WORKER
      labels: {app.kubernetes.io/name: heisen-worker}
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 3600
      template:
        metadata:
          labels: {app.kubernetes.io/name: heisen-worker}
        spec:
          restartPolicy: Never
          serviceAccountName: $(quote "$POOL_SERVICE_ACCOUNT")
          automountServiceAccountToken: false
          enableServiceLinks: false
          nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: $(quote "$POOL_NODE_ARCH")}
          volumes: [{name: credentials, secret: {secretName: $HEISEN_WORKER}}]
          containers:
            - name: worker
              image: $(quote "$POOL_IMAGE")
              command: [$(quote "$POOL_PROGRAM" "$@" --host '$(NODE_NAME)' --token-file /run/heisen/token \
                ${HEISEN_CA_FILE:+--ca-file /run/heisen/ca.pem} $POOL_WORKER_OPTIONS)]
              env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
              resources: {requests: {cpu: $HEISEN_SLOTS, memory: $(quote "$POOL_MEMORY")}}
              volumeMounts: [{name: credentials, mountPath: /run/heisen, readOnly: true}]
    END
  stop: kubectl $POOL_KUBECTL_OPTIONS delete job,secret "$HEISEN_WORKER" --ignore-not-found --wait=false
