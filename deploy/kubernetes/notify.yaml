apiVersion: apps/v1
kind: Deployment
metadata:
  name: stream-fim-notify
spec:
  # Two at once would each send every message.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: stream-fim-notify}
  template:
    metadata:
      labels: {app: stream-fim-notify}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would add STREAM_FIM_* variables of their own.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: notify
          image: stream-fim
          args: [notify]
          envFrom:
            - configMapRef: {name: stream-fim}
            - secretRef: {name: stream-fim-kafka, optional: true}
            - secretRef: {name: stream-fim-notify}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
