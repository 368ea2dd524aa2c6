# kubectl apply -k deploy/kubernetes, after the steps in docs/guides/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, dashboard.yaml, notify.yaml]
images:
  - name: stream-fim
    newName: registry.example.com/stream-fim
    newTag: 0.2.0
configMapGenerator:
  - name: stream-fim
    literals:
      - STREAM_FIM_BROKER=kafka:9092
      - STREAM_FIM_TOPIC=baskets
      - STREAM_FIM_WINDOW=28d
      - STREAM_FIM_SLIDE=1h
      - STREAM_FIM_SCOPE=store
