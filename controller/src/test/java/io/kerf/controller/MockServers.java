package io.kerf.controller;

import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.kerf.kube.runtime.Clients;
import io.kerf.mockapi.MockApiServer;

/** Servers whose client reads objects as the controller's does, which matters for those that a watch brings. */
public final class MockServers {
    private MockServers() {}

    public static MockApiServer start() {
        return start(new KubernetesCrudDispatcher());
    }

    public static MockApiServer start(KubernetesCrudDispatcher store) {
        return new MockApiServer(store, Clients.serialization());
    }
}
