# The custom role for each level of `access`. test/terraform holds these lists to the calls that the code makes.

read:
  - compute.firewalls.get
  - compute.firewalls.list
  - compute.instances.get
  - compute.networks.get
  - compute.projects.get
  - compute.routes.get
  - compute.routes.list
  - compute.subnetworks.get

# Added to read.
routes:
  - compute.globalOperations.get
  - compute.networks.updatePolicy
  - compute.routes.delete

# Added to routes.
manage:
  - compute.firewalls.create
  - compute.firewalls.delete
  - compute.firewalls.update
