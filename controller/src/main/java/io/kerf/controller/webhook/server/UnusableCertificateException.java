package io.kerf.controller.webhook.server;

/** Why a key and certificate cannot serve the webhooks, in words for whoever supplied them. */
final class UnusableCertificateException extends Exception {
    UnusableCertificateException(String message) {
        super(message);
    }
}
