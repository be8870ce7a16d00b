package io.kerf.api.host;

import io.kerf.api.adapter.AdapterException;
import java.io.IOException;
import java.util.List;

/** One check of the host's set-up. It is run again and again, and only reads a few files. */
public interface HostCheck {
    List<Finding> run() throws IOException, AdapterException;
}
