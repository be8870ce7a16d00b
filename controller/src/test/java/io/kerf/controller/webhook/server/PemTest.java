package io.kerf.controller.webhook.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import java.security.interfaces.ECPrivateKey;
import java.util.List;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.pkcs.EncryptedPrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.util.io.pem.PemObject;
import org.junit.jupiter.api.Test;

class PemTest {
    private final Issued root;
    private final Issued server;

    PemTest() throws Exception {
        root = Issued.root();
        server = root.server("EC", "localhost");
    }

    @Test
    void anRsaKeyMayBePkcs1() throws Exception {
        Issued rsa = root.server("RSA", "localhost");
        String pkcs1 = Issued.pem(rsa.keys().getPrivate());

        assertThat(pkcs1).contains("BEGIN RSA PRIVATE KEY");
        assertThat(Pem.read(pkcs1, rsa.certificatePem()).key())
                .isEqualTo(rsa.keys().getPrivate());
    }

    @Test
    void anEcKeyMayBeSec1AndFollowItsParameters() throws Exception {
        var key = (ECPrivateKey) server.keys().getPrivate();
        var sec1 = new org.bouncycastle.asn1.sec.ECPrivateKey(384, key.getS(), SECObjectIdentifiers.secp384r1);
        String pem = block("EC PARAMETERS", SECObjectIdentifiers.secp384r1) + block("EC PRIVATE KEY", sec1);

        assertThat(((ECPrivateKey) Pem.read(pem, server.certificatePem()).key()).getS())
                .isEqualTo(key.getS());
    }

    @Test
    void filesFromWindowsWithCommentsReadLikeCleanOnes() throws Exception {
        String key = "\uFEFF" + server.pkcs8().replace("\n", "\r\n");
        String chain = ("\uFEFF" + server.certificatePem() + "subject=CN = root\n"
                        + root.certificatePem().strip())
                .replace("\n", "\r\n");

        assertThat(Pem.read(key, chain))
                .isEqualTo(Pem.read(server.pkcs8(), server.certificatePem() + root.certificatePem()));
    }

    @Test
    void aChainIsWholeHoweverItsLinesAreLaidOut() throws Exception {
        String chain = server.certificatePem() + root.certificatePem();

        for (String saved : List.of(
                server.certificatePem().strip() + root.certificatePem(), chain.indent(4), chain.replace('\n', ' '))) {
            assertThat(Pem.read(server.pkcs8().indent(2), saved).chain())
                    .containsExactly(server.certificate(), root.certificate());
        }
    }

    @Test
    void aKeyThatTheApiServerCannotVerifyIsRefused() throws Exception {
        Issued ed448 = root.server("Ed448", "localhost");
        var otherCurve =
                new org.bouncycastle.asn1.sec.ECPrivateKey(256, BigInteger.TEN, SECObjectIdentifiers.secp256k1);

        assertRefused(ed448.pkcs8(), ed448.certificatePem(), "tls.key must be RSA");
        assertRefused(block("EC PRIVATE KEY", otherCurve), server.certificatePem(), "tls.key must be RSA");
    }

    @Test
    void theKeysOwnCertificateComesFirst() throws Exception {
        assertThat(Pem.read(server.pkcs8(), root.certificatePem() + server.certificatePem())
                        .chain())
                .containsExactly(server.certificate(), root.certificate());
    }

    @Test
    void eachMistakeIsNamed() throws Exception {
        String key = server.pkcs8();
        String certificate = server.certificatePem();
        var encrypted =
                new EncryptedPrivateKeyInfo(new AlgorithmIdentifier(PKCSObjectIdentifiers.id_PBES2), new byte[16]);

        assertRefused("", certificate, "tls.key holds no private key");
        assertRefused(certificate, key, "tls.key holds no private key");
        assertRefused(key, "", "tls.crt holds no certificate");
        assertRefused(key.substring(0, 60), certificate, "tls.key is damaged");
        assertRefused(key, certificate.replace("MII", "!!!"), "tls.crt is damaged");
        assertRefused(block("ENCRYPTED PRIVATE KEY", encrypted), certificate, "tls.key is encrypted");
        assertRefused(root.pkcs8(), certificate, "is not the key of any certificate");
    }

    private static void assertRefused(String key, String chain, String words) {
        assertThatThrownBy(() -> Pem.read(key, chain))
                .isInstanceOf(UnusableCertificateException.class)
                .hasMessageContaining(words);
    }

    private static String block(String type, ASN1Encodable content) throws Exception {
        return Issued.pem(new PemObject(type, content.toASN1Primitive().getEncoded()));
    }
}
