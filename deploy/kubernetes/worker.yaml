# A StatefulSet, so that a restarted worker keeps its name, and with it its partitions and its disk.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: stream-fim-worker
spec:
  serviceName: stream-fim-worker
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: stream-fim-worker}
  template:
    metadata:
      labels: {app: stream-fim-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "6066"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would add STREAM_FIM_* variables of their own.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      containers:
        - name: worker
          image: stream-fim
          args: [worker, --http, "0.0.0.0:6066"]
          envFrom:
            - configMapRef: {name: stream-fim}
            - secretRef: {name: stream-fim-kafka, optional: true}
          ports:
            - {name: http, containerPort: 6066}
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
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/stream-fim}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: stream-fim-worker
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # Prometheus must find a worker that is restoring too.
  selector: {app: stream-fim-worker}
  ports:
    - {name: http, port: 6066}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stream-fim-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: stream-fim-worker}
