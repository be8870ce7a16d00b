package io.kerf.controller.admission.quota;

/**
 * What a quota's scopes ask of a pod.
 *
 * @param terminating whether it has a deadline
 * @param priorityClass empty if it has none
 */
public record QuotaSubject(boolean terminating, String priorityClass) {}
