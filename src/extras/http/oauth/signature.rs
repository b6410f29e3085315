//! The algorithms that are accepted, verified by ring, which TLS needs anyway. jsonwebtoken's own
//! back ends each add a second cryptography library. That costs even an unused server memory.

use ::ring::signature as ring;
use jsonwebtoken::{
    Algorithm, DecodingKey, DecodingKeyKind,
    crypto::{CryptoProvider, JwtVerifier, KeyUtils},
    errors::ErrorKind,
};

pub static RING: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: |algorithm, key| Ok(Box::new(Verifier(*algorithm, key.clone()))),
    key_utils: KeyUtils::new_unimplemented(),
};

enum Scheme {
    Rsa(&'static ring::RsaParameters),
    Curve(&'static dyn ring::VerificationAlgorithm),
}

fn scheme(algorithm: Algorithm) -> Option<Scheme> {
    Some(match algorithm {
        Algorithm::RS256 => Scheme::Rsa(&ring::RSA_PKCS1_2048_8192_SHA256),
        Algorithm::RS384 => Scheme::Rsa(&ring::RSA_PKCS1_2048_8192_SHA384),
        Algorithm::RS512 => Scheme::Rsa(&ring::RSA_PKCS1_2048_8192_SHA512),
        Algorithm::PS256 => Scheme::Rsa(&ring::RSA_PSS_2048_8192_SHA256),
        Algorithm::PS384 => Scheme::Rsa(&ring::RSA_PSS_2048_8192_SHA384),
        Algorithm::PS512 => Scheme::Rsa(&ring::RSA_PSS_2048_8192_SHA512),
        Algorithm::ES256 => Scheme::Curve(&ring::ECDSA_P256_SHA256_FIXED),
        Algorithm::ES384 => Scheme::Curve(&ring::ECDSA_P384_SHA384_FIXED),
        Algorithm::EdDSA => Scheme::Curve(&ring::ED25519),
        _ => return None,
    })
}

pub fn is_accepted(algorithm: Algorithm) -> bool {
    scheme(algorithm).is_some()
}

struct Verifier(Algorithm, DecodingKey);

impl JwtVerifier for Verifier {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl ::signature::Verifier<Vec<u8>> for Verifier {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), ::signature::Error> {
        let is_good = match (scheme(self.0), self.1.kind()) {
            (Some(Scheme::Rsa(padding)), DecodingKeyKind::RsaModulusExponent { n, e }) => {
                // Some providers publish the modulus with a sign byte, which ring refuses.
                let n = n.strip_prefix(&[0]).unwrap_or(n);
                ring::RsaPublicKeyComponents { n, e }.verify(padding, message, signature).is_ok()
            }
            (Some(Scheme::Curve(curve)), DecodingKeyKind::SecretOrDer(point)) => {
                ring::UnparsedPublicKey::new(curve, point).verify(message, signature).is_ok()
            }
            _ => false,
        };
        if is_good { Ok(()) } else { Err(::signature::Error::new()) }
    }
}
