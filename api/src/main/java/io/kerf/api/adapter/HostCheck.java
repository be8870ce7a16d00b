package io.kerf.api.adapter;

import io.kerf.api.host.Finding;
import java.io.IOException;
import java.util.List;

/** One check of the host's set-up. It is run again and again, and only reads a few files. */
public interface HostCheck {
    List<Finding> run() throws IOException, AdapterException;
}
