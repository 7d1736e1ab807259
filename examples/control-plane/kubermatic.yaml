apiVersion: kubermatic.k8c.io/v1
kind: Cluster
metadata:
  name: shop
  uid: 5f0c8a52-7d1e-4b7a-9c33-0e6f2b1d4a90
spec:
  version: 1.34.3
  cloud:
    dc: gcp-belgium
    gcp:
      network: global/networks/vpc-a
      subnetwork: nodes
      credentialsReference:
        name: credential-gcp-shop
        namespace: kubermatic
status:
  namespaceName: cluster-shop
---
apiVersion: kubermatic.k8c.io/v1
kind: Seed
metadata:
  name: europe
  namespace: kubermatic
spec:
  datacenters:
    gcp-belgium:
      spec:
        gcp:
          region: europe-west1
          zoneSuffixes: [b, c, d]
---
apiVersion: v1
kind: Secret
metadata:
  name: credential-gcp-shop
  namespace: kubermatic
stringData:
  # Not a real key: {"type":"service_account","project_id":"acme-prod"}
  serviceAccount: eyJ0eXBlIjoic2VydmljZV9hY2NvdW50IiwicHJvamVjdF9pZCI6ImFjbWUtcHJvZCJ9
---
apiVersion: v1
kind: Service
metadata:
  name: apiserver-external
  namespace: cluster-shop
  annotations:
    cloud.google.com/l4-rbs: enabled
spec:
  type: LoadBalancer
  clusterIP: 10.96.12.7
  ports:
    - port: 443
      nodePort: 31443
