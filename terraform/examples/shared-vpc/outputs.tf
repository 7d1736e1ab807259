output "environment" {
  description = "Settings for the CLI."
  value       = module.clusterwake.environment
}

output "grants" {
  description = "Who may do what in each project, for its administrator to review."
  value       = module.clusterwake.grants
}
