# cluster-created events, one for each cluster that may claim routes.
- name: shop
  project: acme-prod
  network: vpc-a
  podCidrs: [172.25.0.0/16]

- name: payments
  project: acme-prod
  network: vpc-a
  podCidrs: [172.26.0.0/16]
  mode: observe # its dead routes are reported, and never deleted
