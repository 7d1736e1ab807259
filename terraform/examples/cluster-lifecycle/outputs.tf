output "uid" {
  description = "Tells this cluster from earlier and later ones of the same name."
  value       = terraform_data.cluster.id
}
