locals {
  # Keyed like var.topics. Names are lower case because each becomes a Cloud Run service's name.
  # Events mostly wait on Compute; a sweep holds a whole project's routes in memory.
  functions = {
    created = { name = "${var.name}-cluster-created", entry_point = "clusterCreated", concurrency = 20 }
    deleted = { name = "${var.name}-cluster-deleted", entry_point = "clusterDeleted", concurrency = 10 }
    sweep   = { name = "${var.name}-sweep-routes", entry_point = "sweepRoutes", concurrency = 4 }
  }

  credentials = {
    for id, p in local.projects :
    id => p.key_secret != null ? tomap({ secret = p.key_secret }) : tomap({ impersonate = p.service_account })
    if p.service_account != null
  }

  settings = {
    GOOGLE_CLOUD_PROJECT        = var.project
    CLUSTERWAKE_PROJECTS        = join(",", keys(local.projects))
    CLUSTERWAKE_CREDENTIALS     = length(local.credentials) > 0 ? jsonencode(local.credentials) : null
    CLUSTERWAKE_GRACE_SECONDS   = var.grace_seconds
    CLUSTERWAKE_UNOWNED_ROUTES  = var.unowned_routes
    CLUSTERWAKE_MAX_DELETES     = var.max_deletes
    CLUSTERWAKE_CONCURRENCY     = var.compute_concurrency
    CLUSTERWAKE_LEASE_SECONDS   = var.lease_seconds
    CLUSTERWAKE_TIMEOUT_SECONDS = var.timeout_seconds
    CLUSTERWAKE_RETENTION_DAYS  = var.retention_days
    CLUSTERWAKE_DRY_RUN         = var.dry_run
    CLUSTERWAKE_TOPIC_CREATED   = var.topics.created
    CLUSTERWAKE_TOPIC_DELETED   = var.topics.deleted
    CLUSTERWAKE_TOPIC_SWEEP     = var.topics.sweep
    CLUSTERWAKE_DATABASE        = var.database
  }

  environment = { for name, value in local.settings : name => tostring(value) if value != null }
}

resource "google_service_account" "runtime" {
  project      = var.project
  account_id   = "${var.name}-runtime"
  display_name = "clusterwake: runs the functions"

  depends_on = [google_project_service.api]
}

resource "google_cloudfunctions2_function" "this" {
  for_each = local.functions

  project     = var.project
  location    = var.region
  name        = each.value.name
  description = "clusterwake: handles ${var.topics[each.key]}"
  labels      = local.labels

  build_config {
    runtime           = "nodejs24"
    entry_point       = each.value.entry_point
    service_account   = google_service_account.build.name
    docker_repository = google_artifact_registry_repository.images.id

    source {
      storage_source {
        bucket = google_storage_bucket.source.name
        object = google_storage_bucket_object.source.name
      }
    }
  }

  service_config {
    service_account_email            = google_service_account.runtime.email
    ingress_settings                 = "ALLOW_INTERNAL_ONLY"
    timeout_seconds                  = var.timeout_seconds
    available_cpu                    = "1"
    available_memory                 = var.memory_mib % 1024 == 0 ? "${var.memory_mib / 1024}Gi" : "${var.memory_mib}Mi"
    max_instance_count               = var.max_instances
    max_instance_request_concurrency = each.value.concurrency
    environment_variables            = local.environment
  }

  # Building the indexes takes minutes, which also gives the grants time to take effect.
  depends_on = [
    google_artifact_registry_repository_iam_member.build_images,
    google_firestore_field.unindexed,
    google_firestore_index.composite,
    google_project_iam_member.build_logs,
    google_project_iam_member.build_source,
    google_project_iam_member.compute,
    google_project_iam_member.runtime_database,
    google_pubsub_topic_iam_member.runtime_sweep,
    google_secret_manager_secret_iam_member.key,
    google_service_account_iam_member.impersonation,
  ]
}
