# Made-up objects, in the shape that kubectl prints on a seed. They name no project: give --project.
apiVersion: v1
items:
  - apiVersion: extensions.gardener.cloud/v1alpha1
    kind: Infrastructure
    metadata:
      creationTimestamp: "2025-05-12T08:21:00Z"
      name: web
      namespace: shoot--retail--web
      uid: 91f4d6b8-2e07-4c35-8d9a-6b1c3e5a7f05
    spec:
      providerConfig:
        apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
        kind: InfrastructureConfig
        networks:
          vpc:
            name: vpc-a
          workers: 10.250.0.0/16
      region: europe-west1
      type: gcp
  - apiVersion: extensions.gardener.cloud/v1alpha1
    kind: Cluster
    metadata:
      name: shoot--retail--web
    spec:
      shoot:
        spec:
          networking:
            pods: 100.96.0.0/11
kind: List
