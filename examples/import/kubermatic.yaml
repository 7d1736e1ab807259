# Made-up objects, in the shape that kubectl prints. The key holds a project ID and no real secret.
apiVersion: v1
items:
  - apiVersion: kubermatic.k8c.io/v1
    kind: Cluster
    metadata:
      creationTimestamp: "2025-03-04T09:12:00Z"
      name: x7k2m9q4tw
      uid: 0b6f3c1e-52a7-4d0c-9a55-1f0e7c2d8a01
    spec:
      cloud:
        dc: gcp-westeurope
        gcp:
          credentialsReference:
            name: credential-gcp-x7k2m9q4tw
            namespace: kubermatic
          network: global/networks/vpc-a
          nodePortsAllowedIPRanges:
            cidrBlocks:
              - 10.0.0.0/8
          subnetwork: ""
      clusterNetwork:
        pods:
          cidrBlocks:
            - 172.25.0.0/16
      componentsOverride:
        apiserver:
          nodePortRange: 30000-31000
  - apiVersion: kubermatic.k8s.io/v1
    kind: Cluster
    metadata:
      creationTimestamp: "2021-06-17T14:40:00Z"
      name: b5n8r3v6zc
      uid: 7d1a9e40-3b6c-4f28-8c17-5e2b4a9f6c02
    spec:
      cloud:
        dc: gcp-westeurope
        gcp:
          network: ""
          serviceAccount: eyJ0eXBlIjoic2VydmljZV9hY2NvdW50IiwicHJvamVjdF9pZCI6ImFjbWUtcHJvZCIsInByaXZhdGVfa2V5Ijoibm90LWEtcmVhbC1rZXkifQ==
          subnetwork: projects/acme-prod/regions/europe-west1/subnetworks/nodes
      clusterNetwork:
        pods:
          cidrBlocks:
            - 172.26.0.0/16
  - apiVersion: kubermatic.k8c.io/v1
    kind: Cluster
    metadata:
      name: h4d7j2p8sf
      uid: c3e85b72-9f14-4a6d-b0e3-8a7d1c5f2e03
    spec:
      cloud:
        aws: {}
        dc: aws-frankfurt
  - apiVersion: v1
    data:
      serviceAccount: ZXlKMGVYQmxJam9pYzJWeWRtbGpaVjloWTJOdmRXNTBJaXdpY0hKdmFtVmpkRjlwWkNJNkltRmpiV1V0Y0hKdlpDSXNJbkJ5YVhaaGRHVmZhMlY1SWpvaWJtOTBMV0V0Y21WaGJDMXJaWGtpZlE9PQ==
    kind: Secret
    metadata:
      name: credential-gcp-x7k2m9q4tw
      namespace: kubermatic
kind: List
