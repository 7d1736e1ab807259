output "environment" {
  description = "Settings for the CLI."
  value       = module.clusterwake.environment
}

output "dashboard_url" {
  description = "The dashboard in the Google Cloud console."
  value       = module.clusterwake.dashboard_url
}
