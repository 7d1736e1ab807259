# What Google would answer, where the module uses the answer or the provider checks its shape.

mock_data "google_project" {
  defaults = { number = "123456789012" }
}

mock_resource "google_service_account" {
  defaults = {
    name   = "projects/acme-ops/serviceAccounts/account@acme-ops.iam.gserviceaccount.com"
    email  = "account@acme-ops.iam.gserviceaccount.com"
    member = "serviceAccount:account@acme-ops.iam.gserviceaccount.com"
  }
}

mock_resource "google_project_iam_custom_role" {
  defaults = { name = "projects/acme-ops/roles/clusterwake_compute" }
}

mock_resource "google_cloudfunctions2_function" {
  defaults = { service_config = { uri = "https://function.a.run.app" } }
}
