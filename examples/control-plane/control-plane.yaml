# A shortened control plane, with leftovers from an older Kubernetes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-apiserver
  namespace: cluster-shop
spec:
  selector:
    matchLabels: { app: kube-apiserver }
  template:
    metadata:
      labels:
        app: kube-apiserver
    spec:
      containers:
        - name: kube-apiserver
          image: registry.k8s.io/kube-apiserver:v1.34.3
          command:
            - /usr/local/bin/kube-apiserver
            - --service-cluster-ip-range=10.96.0.0/16
            - --cloud-provider=gce
            - --enable-admission-plugins=NodeRestriction,PersistentVolumeLabel
            - --feature-gates=CSIMigrationGCE=true,RotateKubeletServerCertificate=true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-controller-manager
  namespace: cluster-shop
spec:
  selector:
    matchLabels: { app: kube-controller-manager }
  template:
    metadata:
      labels:
        app: kube-controller-manager
    spec:
      containers:
        - name: kube-controller-manager
          image: registry.k8s.io/kube-controller-manager:v1.34.3
          command:
            - /usr/local/bin/kube-controller-manager
            - --cluster-cidr=172.25.0.0/16 # The podCidrs that clusterwake knows.
            - --allocate-node-cidrs=true
            - --cloud-provider=gce
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-scheduler
  namespace: cluster-shop
spec:
  selector:
    matchLabels: { app: kube-scheduler }
  template:
    metadata:
      labels:
        app: kube-scheduler
    spec:
      containers:
        - name: kube-scheduler
          image: registry.k8s.io/kube-scheduler:v1.34.3
          command:
            - /usr/local/bin/kube-scheduler
            - --feature-gates=InTreePluginGCEUnregister=true,RotateKubeletServerCertificate=true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
  namespace: cluster-shop
spec:
  selector:
    matchLabels: { app: cloud-controller-manager }
  template:
    metadata:
      labels:
        app: cloud-controller-manager
    spec:
      containers:
        - name: cloud-controller-manager
          image: registry.example.com/cloud-controller-manager:v34
          command:
            - /cloud-controller-manager
            - --cluster-name=shop
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: cluster-shop
stringData:
  # Not a real key.
  serviceaccount.json: '{"type":"service_account","project_id":"acme-prod"}'
