output "environment" {
  description = "The functions' settings. Export them to point the CLI at this deployment."
  value       = local.environment

  # What publishes with these settings must wait for the subscriptions, and be destroyed before them.
  depends_on = [google_cloud_scheduler_job.sweep, google_project_iam_member.database, google_pubsub_topic_iam_member.publisher]
}

output "topics" {
  description = "Full paths of the created, deleted and sweep topics."
  value       = { for key, subscription in google_pubsub_subscription.push : key => subscription.topic }
}

output "dead_letter_subscription" {
  description = "Full path of the subscription that holds messages which could not be delivered."
  value       = google_pubsub_subscription.dead_letter.id
}

output "functions" {
  description = "Names of the created, deleted and sweep functions, which are also those of their Cloud Run services."
  value       = { for key, function in google_cloudfunctions2_function.this : key => function.name }
}

output "service_accounts" {
  description = "Emails of the build, runtime and invoker accounts."
  value = {
    build   = google_service_account.build.email
    runtime = google_service_account.runtime.email
    invoker = google_service_account.invoker.email
  }
}

output "grants" {
  description = "By project, the member that calls Compute and the permissions it needs. For the administrator of a project with grant = false."
  value       = local.grants
}

output "dashboard_url" {
  description = "The dashboard in the Google Cloud console."
  value       = "https://console.cloud.google.com/monitoring/dashboards/builder/${basename(google_monitoring_dashboard.this.id)}?project=${var.project}"
}

output "log_filter" {
  description = "Cloud Logging filter for everything that the functions log."
  value       = local.log_scope
}
