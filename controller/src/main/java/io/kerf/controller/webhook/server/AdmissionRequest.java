package io.kerf.controller.webhook.server;

import tools.jackson.databind.JsonNode;

/**
 * What the API server asks a webhook. Objects stay JSON, so that fields newer than this program pass through it.
 *
 * @param object null on a delete
 * @param oldObject null or missing on a create
 */
public record AdmissionRequest(String namespace, String user, boolean dryRun, JsonNode object, JsonNode oldObject) {}
