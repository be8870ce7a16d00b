/** Gathers the facts for each decision of admission, and keeps the templates, quotas and policies that it relies on. */
@NullMarked
package io.kerf.controller.webhook;

import org.jspecify.annotations.NullMarked;
