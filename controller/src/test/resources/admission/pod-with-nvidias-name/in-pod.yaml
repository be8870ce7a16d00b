# In a namespace that has opted in, under default gates.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: "1"}
