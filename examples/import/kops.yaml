# Made-up objects, in the shape that kops prints.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  creationTimestamp: "2024-11-02T16:05:00Z"
  name: batch.k8s.local
spec:
  cloudProvider: gce
  nonMasqueradeCIDR: 100.64.0.0/10
  project: acme-prod
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  creationTimestamp: "2025-01-23T11:48:00Z"
  name: search.example.com
spec:
  cloudProvider: gce
  networkID: acme-host/shared
  nonMasqueradeCIDR: 100.64.0.0/10
  podCIDR: 100.96.0.0/11
  project: acme-prod
