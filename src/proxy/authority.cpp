#include "proxy/authority.h"

#include <vector>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/text.h"
#include "proxy/address.h"

namespace smith::proxy {
namespace {

constexpr long kSecondsInADay = 86'400;

template <class T>
using OpenSslHandle = std::unique_ptr<T, void (*)(T*)>;

struct Identity {
  OpenSslHandle<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  OpenSslHandle<X509> certificate{X509_new(), X509_free};
};

/// With no `issuer`, it signs its own certificate.
Result<Identity> make_identity(const std::string& name, const std::vector<std::pair<int, std::string>>& extensions,
                               const Identity* issuer) {
  Identity made;
  if (!made.key || !made.certificate) return fail(Cause::system, "cannot make a key for the proxy");
  X509* certificate = made.certificate.get();
  const Identity& signer = issuer != nullptr ? *issuer : made;
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), issuer != nullptr ? 2 : 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kSecondsInADay);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 30 * kSecondsInADay);
  X509_set_pubkey(certificate, made.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const OpenSslHandle<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()),
                                                  X509_EXTENSION_free);
    if (!extension || X509_add_ext(certificate, extension.get(), -1) != 1)
      return fail(Cause::system, "cannot make a certificate with {}", value);
  }
  if (X509_sign(certificate, signer.key.get(), EVP_sha256()) == 0)
    return fail(Cause::system, "cannot sign the proxy's certificate");
  return made;
}

std::string alternative_names(const std::set<std::string>& hosts) {
  std::vector<std::string> names;
  for (std::string host : hosts) {
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    names.push_back((Address::parse(host) ? "IP:" : "DNS:") + host);
  }
  return join(names, ",");
}

class TlsStream : public Stream {
 public:
  TlsStream(SSL_CTX* context, int socket) : session_(SSL_new(context), SSL_free), socket_(socket) {}
  ~TlsStream() override {
    if (session_ && SSL_is_init_finished(session_.get()) == 1) SSL_shutdown(session_.get());
  }

  Result<> accept(const Deadline& deadline) {
    if (!session_ || SSL_set_fd(session_.get(), socket_) != 1) return fail(Cause::system, "cannot begin TLS");
    while (true) {
      const int need = SSL_get_error(session_.get(), SSL_accept(session_.get()));
      if (need == SSL_ERROR_NONE) return {};
      if (!is_waiting(need)) return fail(Cause::system, "the TLS handshake failed");
      SMITH_TRY(deadline.wait(socket_, need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT));
    }
  }

 private:
  static bool is_waiting(int need) { return need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE; }

  [[nodiscard]] Count count_of(int result, size_t count) const {
    const int need = SSL_get_error(session_.get(), result);
    if (need == SSL_ERROR_NONE || need == SSL_ERROR_ZERO_RETURN) return std::optional(count);
    if (is_waiting(need)) return std::nullopt;
    return fail(Cause::system, "the TLS connection broke");
  }

  [[nodiscard]] int fd() const override { return socket_; }

  Count try_read(std::span<char> buffer) override {
    size_t count = 0;
    ERR_clear_error();
    const int result = SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count);
    return count_of(result, count);
  }

  Count try_write(std::string_view bytes) override {
    size_t count = 0;
    ERR_clear_error();
    const int result = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count);
    Count written = count_of(result, count);
    if (written && *written == size_t{0}) return fail(Cause::system, "the TLS connection was closed");
    return written;
  }

  OpenSslHandle<SSL> session_;
  int socket_;
};

}  // namespace

Result<Authority> Authority::make(const std::set<std::string>& hosts) {
  const Identity root = SMITH_TRY(make_identity("Agent Smith's install proxy",
                                                {{NID_basic_constraints, "critical,CA:TRUE"},
                                                 {NID_key_usage, "critical,keyCertSign"},
                                                 {NID_subject_key_identifier, "hash"}},
                                                nullptr));
  const Identity server = SMITH_TRY(make_identity("A package index",
                                                  {{NID_subject_alt_name, alternative_names(hosts)},
                                                   {NID_ext_key_usage, "serverAuth"},
                                                   {NID_authority_key_identifier, "keyid"}},
                                                  &root));
  Authority authority;
  authority.context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const OpenSslHandle<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  SSL_CTX* context = authority.context_.get();
  if (context == nullptr || !text || SSL_CTX_use_certificate(context, server.certificate.get()) != 1 ||
      SSL_CTX_use_PrivateKey(context, server.key.get()) != 1 ||
      PEM_write_bio_X509(text.get(), root.certificate.get()) != 1)
    return fail(Cause::system, "cannot set up TLS for the proxy");
  authority.certificate_.resize(BIO_ctrl_pending(text.get()));
  BIO_read(text.get(), authority.certificate_.data(), static_cast<int>(authority.certificate_.size()));
  return authority;
}

Result<std::unique_ptr<Stream>> Authority::accept(int socket, const Deadline& deadline) const {
  auto stream = std::make_unique<TlsStream>(context_.get(), socket);
  SMITH_TRY(stream->accept(deadline));
  return std::unique_ptr<Stream>(std::move(stream));
}

}  // namespace smith::proxy
