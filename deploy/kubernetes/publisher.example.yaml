# How a pod that publishes mounts the area. A JVM needs none of this.
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  containers:
    - name: shop
      image: shop
      env:
        - {name: TENURED_APPLICATION, value: shop}
      volumeMounts:
        - name: tenured
          mountPath: /dev/shm/tenured
  volumes:
    - name: tenured
      hostPath: {path: /dev/shm/tenured, type: DirectoryOrCreate}
