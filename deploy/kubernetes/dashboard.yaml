apiVersion: apps/v1
kind: Deployment
metadata:
  name: stream-fim-dashboard
spec:
  replicas: 2
  selector:
    matchLabels: {app: stream-fim-dashboard}
  template:
    metadata:
      labels: {app: stream-fim-dashboard}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would add STREAM_FIM_* variables of their own.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: dashboard
          image: stream-fim
          args: [serve, --http, "0.0.0.0:6067"]
          envFrom:
            - configMapRef: {name: stream-fim}
            - secretRef: {name: stream-fim-kafka, optional: true}
            - secretRef: {name: stream-fim-dashboard}
          ports:
            - {name: http, containerPort: 6067}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 12
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: stream-fim-dashboard
spec:
  selector: {app: stream-fim-dashboard}
  ports:
    - {name: http, port: 6067}
